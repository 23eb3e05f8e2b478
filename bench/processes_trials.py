"""One trial: programs side by side, or a tenant whose partner is stopped and then ends."""

import signal
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from processes_programs import Environment, Process, Program, pause
from processes_steps import seconds_to_regain, steps_per_second

Entrant = tuple[Program, Environment]


@dataclass(frozen=True)
class Timing:
    warm_up: float
    seconds: float
    timeout: float
    runs_once: bool = False


@dataclass(frozen=True)
class Measured:
    speed: float
    checksums: frozenset[tuple[str, ...]]  # of each run


@dataclass
class Reruns:
    """A command that starts again whenever it ends."""

    program: Program
    environment: Environment
    timeout: float
    running: Process | None = None
    costs: list[float] = field(default_factory=list)
    checksums: set[tuple[str, ...]] = field(default_factory=set)

    def start(self) -> None:
        self.running = self.running or Process(self.program, self.environment, self.timeout, waits=False)

    def collect(self, counts: bool) -> None:
        if self.running is None or not self.running.has_ended():
            return
        seconds = time.monotonic() - self.running.started
        outcome = self.running.outcome()
        self.close()
        self.checksums.add(outcome.checksums)
        if counts:
            self.costs.append(self.program.cost_of(outcome.output, seconds))

    def close(self) -> None:
        if self.running:
            self.running.close()
        self.running = None


def start_tenants(stack: ExitStack, entrants: Sequence[Entrant], timeout: float) -> list[Process]:
    tenants = [stack.enter_context(closing(Process(*entrant, timeout, waits=True))) for entrant in entrants]
    for tenant in tenants:
        tenant.first_line()
    return tenants


def rerun_until(commands: Sequence[Reruns], start: float, stop: float) -> None:
    """Counts the runs that end after `start`. Goes on past `stop` until each command has one."""
    while time.monotonic() < stop or not all(command.costs for command in commands):
        for command in commands:
            command.start()
        pause()
        for command in commands:
            command.collect(counts=time.monotonic() >= start)


def let_end(commands: Sequence[Reruns], counts: bool) -> None:
    while any(command.running for command in commands):
        pause()
        for command in commands:
            command.collect(counts)


def run_together(entrants: Sequence[Entrant], timing: Timing) -> list[Measured]:
    tenant_entrants = [entrant for entrant in entrants if entrant[0].is_tenant]
    with ExitStack() as stack:
        tenants = start_tenants(stack, tenant_entrants, timing.warm_up + timing.seconds + 2 * timing.timeout)
        commands = [
            stack.enter_context(closing(Reruns(program, environment, timing.timeout)))
            for program, environment in entrants
            if not program.is_tenant
        ]
        start = time.monotonic() + timing.warm_up
        if not commands:
            time.sleep(timing.warm_up + timing.seconds)
        elif timing.runs_once and not tenants:
            for command in commands:
                command.start()
            let_end(commands, counts=True)
        else:
            rerun_until(commands, start, start + timing.seconds)
        stop = time.monotonic()
        for tenant in tenants:
            tenant.ask_to_end()
        # A run that is still going has lost its company.
        let_end(commands, counts=False)
        outcomes = [tenant.outcome() for tenant in tenants]
    of_tenants = (Measured(steps_per_second(each.steps, start, stop), frozenset([each.checksums])) for each in outcomes)
    of_commands = (Measured(1 / fmean(each.costs), frozenset(each.checksums)) for each in commands)
    return [next(of_tenants if program.is_tenant else of_commands) for program, _ in entrants]


def watch_survivor(
    entrants: Sequence[Entrant], timing: Timing, alone: Measured, regained: float
) -> tuple[dict[str, float], bool]:
    """Figures of the first tenant as the second is stopped and later ends, and whether its output was right."""
    watched = {}
    with ExitStack() as stack:
        survivor, victim = start_tenants(stack, entrants, 2 * (timing.warm_up + timing.seconds) + timing.timeout)
        # Killing a client that has work queued could hang the MPS server.
        for event, cause in (("a stop", partial(victim.send, signal.SIGSTOP)), ("an end", partial(victim.ask_to_end))):
            victim.send(signal.SIGCONT)
            time.sleep(timing.warm_up)
            victim.require_running()
            start = time.monotonic()
            cause()
            time.sleep(timing.seconds)
            watched[event] = (start, start + timing.seconds)
        outcome = survivor.outcome()
    steps = outcome.steps
    figures = {}
    for event, (start, stop) in watched.items():
        figures[f"progress before {event}"] = steps_per_second(steps, start - timing.warm_up / 4, start) / alone.speed
        figures[f"regained after {event} (ms)"] = 1000 * seconds_to_regain(steps, regained * alone.speed, start, stop)
        figures[f"progress after {event}"] = steps_per_second(steps, (start + stop) / 2, stop) / alone.speed
    return figures, outcome.checksums in alone.checksums
