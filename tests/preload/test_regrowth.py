"""Helpers join a long launch when its rival stops."""

from harness import PTX, Line, PreloadTest, Run

EQUAL = {"ELASTIC_POLICY": "equal"}
# 8 ms for `batch`.
LONG = {"first": "batch", "grid": 16384}


def helpers_in(run: Run) -> list[Line]:
    return [each for each in run.launches if each.get("helps")]


def has_halved(run: Run) -> bool:
    return [each.get("percent_held") for each in run.launches[-100:]] == [50] * 100


def was_helped(run: Run) -> bool:
    return bool(helpers_in(run))


class RegrowthTest(PreloadTest):
    def test_helpers_take_the_seats_that_a_rival_leaves(self) -> None:
        run = self.scenario("parting", EQUAL, until=has_halved, **LONG)
        self.assertTrue(was_helped(run), run.messages)
        self.assert_right(run)
        helpers = helpers_in(run)[-1]
        (launch,) = (each for each in run.launches if each.get("serial") == helpers["serial"] and not each["helps"])
        for key in ("kernel", "arguments", "job", "logical_grid", "block", "shared_bytes"):
            self.assertEqual(helpers[key], launch[key])
        self.assertNotEqual(helpers["stream"], launch["stream"])
        self.assertEqual(helpers["grid"], [32 * 8 // 2, 1, 1])
        self.assertTrue(launch["start"] <= helpers["end"] <= launch["end"])

    def test_short_launches_take_none(self) -> None:
        run = self.scenario("parting", EQUAL, until=has_halved, first="arithmetic")
        self.assertEqual({each.get("serial", 0) for each in run.launches}, {0})

    def test_none_come_while_a_kernel_may_wait(self) -> None:
        image = self.new_folder() / "strange.ptx"
        before, entry, after = PTX.read_text().partition(".entry plain")
        image.write_text(before + entry + after.replace("ret;", "frobnicate.b32 %r1; ret;", 1))
        run = self.scenario("parting", EQUAL, until=has_halved, image=image, before="plain", **LONG)
        self.assert_right(run)
        self.assertEqual(helpers_in(run), [])
