#include "tests/support/interpreter/execute.h"

#include <algorithm>

#include "tests/support/interpreter/arithmetic.h"

namespace elastic::interpreter {
namespace {

// Ends the turn of a thread that spins without touching memory.
constexpr std::uint32_t kMaxStepsInTurn = 2000;

std::uint64_t get(std::span<const std::uint8_t> bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return bits;
}

void put(std::span<std::uint8_t> bytes, std::uint64_t bits) {
  std::memcpy(bytes.data(), &bits, std::min(bytes.size(), sizeof bits));
}

Inputs read_inputs(const Thread& thread, const Op& op) {
  Inputs inputs{};
  for (std::size_t i = 0; i < std::min(op.inputs.size(), inputs.size()); ++i) inputs[i] = thread.read(op.inputs[i]);
  return inputs;
}

void move(Thread& thread, const Op& op) {
  const Inputs inputs = read_inputs(thread, op);
  if (op.inputs.size() == op.outputs.size()) {
    for (std::size_t i = 0; i < op.outputs.size(); ++i) thread.write(op.outputs[i], op.type.extend(inputs.at(i)));
    return;
  }
  const std::size_t packed_bits = op.type.bits / op.inputs.size();
  const std::size_t unpacked_bits = op.type.bits / op.outputs.size();
  std::uint64_t whole = 0;
  for (std::size_t i = 0; i < op.inputs.size(); ++i) whole |= (inputs.at(i) & low_bits(packed_bits)) << i * packed_bits;
  for (std::size_t i = 0; i < op.outputs.size(); ++i) thread.write(op.outputs[i], whole >> i * unpacked_bits);
}

void set_predicates(Thread& thread, const Op& op) {
  const Inputs inputs = read_inputs(thread, op);
  bool holds = compare(op, inputs[0], inputs[1]);
  for (const Value& output : op.outputs) {
    bool result = holds;
    if (op.combine == Action::bit_and) result = holds && inputs[2] != 0;
    if (op.combine == Action::bit_or) result = holds || inputs[2] != 0;
    if (op.combine == Action::bit_xor) result = holds != (inputs[2] != 0);
    thread.write(output, result ? 1 : 0);
    holds = !holds;
  }
}

void load(Thread& thread, const Op& op) {
  const std::size_t size = op.type.bytes();
  const auto bytes = thread.access(op.space, thread.input(0), size * op.outputs.size());
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    thread.write(op.outputs[i], op.type.extend(get(bytes.subspan(i * size, size))));
  }
}

void store(Thread& thread, const Op& op) {
  const std::size_t size = op.type.bytes();
  const auto bytes = thread.access(op.space, thread.input(0), size * (op.inputs.size() - 1));
  for (std::size_t i = 1; i < op.inputs.size(); ++i) put(bytes.subspan((i - 1) * size, size), thread.input(i));
}

void update_atomically(Thread& thread, const Op& op) {
  Inputs inputs = read_inputs(thread, op);
  const auto bytes = thread.access(op.space, inputs[0], op.type.bytes());
  inputs[0] = get(bytes);
  put(bytes, compute(op.combine, op, inputs));
  if (!op.outputs.empty()) thread.write(op.outputs[0], inputs[0]);
}

void start_copy(Thread& thread, const Op& op) {
  const std::size_t size = thread.input(2);
  const auto source = thread.access(Space::global, thread.input(1), size);
  Bytes bytes(source.begin(), source.end());
  if (op.inputs.size() > 3) bytes.resize(thread.input(3));
  bytes.resize(size);
  thread.copies.push_back({thread.access(Space::shared, thread.input(0), size), std::move(bytes), thread.copy_groups});
}

void land_copies(Thread& thread, std::uint64_t groups_left_open) {
  const auto due = [&](const PendingCopy& copy) { return copy.group + groups_left_open < thread.copy_groups; };
  for (const PendingCopy& copy : thread.copies) {
    if (due(copy)) std::ranges::copy(copy.bytes, copy.destination.begin());
  }
  std::erase_if(thread.copies, due);
}

void land_all_copies(Thread& thread) {
  ++thread.copy_groups;
  land_copies(thread, 0);
}

std::span<std::uint8_t> frame_variable(Thread& thread, const Value& value) {
  return part_of(thread.local, thread.read(value) - kLocalStart, value.index, "local");
}

std::vector<Bytes> gather(Thread& thread, const std::vector<Value>& values) {
  std::vector<Bytes> gathered;
  for (const Value& value : values) {
    if (value.kind == Value::Kind::frame_address) {
      const auto bytes = frame_variable(thread, value);
      gathered.emplace_back(bytes.begin(), bytes.end());
    } else {
      gathered.push_back(bytes_of(thread.read(value)));
    }
  }
  return gathered;
}

void scatter(Thread& thread, const std::vector<Value>& targets, const std::vector<Bytes>& values) {
  if (targets.size() != values.size()) throw Outcome{Ending::undefined, "the call does not match its callee"};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].kind == Value::Kind::frame_address) {
      const auto bytes = frame_variable(thread, targets[i]);
      std::copy_n(values[i].begin(), std::min(bytes.size(), values[i].size()), bytes.begin());
    } else {
      thread.write(targets[i], get(values[i]));
    }
  }
}

void call(Thread& thread, const Op& op) {
  const Routine& callee = thread.block->launch->program->routines()[op.targets[0]];
  const std::vector<Bytes> arguments = gather(thread, op.inputs);
  thread.enter(callee);
  scatter(thread, callee.parameters, arguments);
}

void exit_thread(Thread& thread) {
  land_all_copies(thread);
  thread.state = Thread::State::exited;
  --thread.block->live_threads;
}

void return_from_routine(Thread& thread) {
  if (thread.frames.size() == 1) return exit_thread(thread);
  const std::vector<Bytes> results = gather(thread, thread.frames.back().routine->results);
  thread.local.resize(thread.frames.back().local_offset);
  thread.frames.pop_back();
  const Frame& caller = thread.frames.back();
  scatter(thread, caller.routine->ops[caller.next - 1].outputs, results);
}

void branch(Thread& thread, const Op& op) {
  const std::uint64_t choice = op.action == Action::brx ? thread.input(0) : 0;
  if (choice >= op.targets.size()) throw Outcome{Ending::undefined, "the index is past the branch targets"};
  thread.path = (thread.path * 1'000'003 + thread.frames.back().next) * 31 + choice;
  thread.frames.back().next = op.targets[choice];
}

void execute(Thread& thread, const Op& op) {
  if (op.action < Action::mov) return thread.write(op.outputs.at(0), compute(op.action, op, read_inputs(thread, op)));
  switch (op.action) {
    case Action::mov: return move(thread, op);
    case Action::setp: return set_predicates(thread, op);
    case Action::bra:
    case Action::brx: return branch(thread, op);
    case Action::call: return call(thread, op);
    case Action::ret: return return_from_routine(thread);
    case Action::exit: return exit_thread(thread);
    case Action::trap: throw Outcome{Ending::undefined, "trap"};
    case Action::unknown: throw Outcome{Ending::unknown, "cannot run this"};
    case Action::ld: return load(thread, op);
    case Action::st: return store(thread, op);
    case Action::atom: return update_atomically(thread, op);
    case Action::fence: return;
    case Action::copy_async: return start_copy(thread, op);
    case Action::commit_copies: ++thread.copy_groups; return;
    case Action::wait_copies:
      return op.has(Modifier::all) ? land_all_copies(thread) : land_copies(thread, thread.input(0));
    default: thread.state = Thread::State::waiting;
  }
}

}  // namespace

void take_turn(Thread& thread, std::uint32_t effects) {
  std::uint64_t& steps = thread.block->machine->steps;
  const std::uint64_t last_step = steps + kMaxStepsInTurn;
  while (thread.state == Thread::State::runnable && effects > 0 && ++steps < last_step) {
    Frame& frame = thread.frames.back();
    const Op& op = frame.routine->ops[frame.next++];
    thread.op = &op;
    if (thread.read(op.guard) == 0) continue;
    execute(thread, op);
    if (op.action >= Action::ld && op.space != Space::param) --effects;
  }
}

}  // namespace elastic::interpreter
