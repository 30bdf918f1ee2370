"""The real window's keys and pointer, on synthetic traces."""

import re
import struct

from harness import color_of
from window_case import PLOT_LEFT, WIDTH, WindowCase, main, wait_for


class Window(WindowCase):
    def test_keys_wheel_drag_and_minimap_move_the_view(self):
        self.open()
        span = self.range()[1]
        self.x("key", "w", "w", "w")
        begin, end = self.range()
        self.assertLess(end - begin, span / 2)
        self.x("key", "d")
        self.assertGreater(self.range()[0], begin)
        self.x("key", "s", "s", "s", "s", "s", "s", "s", "s", "s", "s")
        self.assertEqual(self.range(), [0, span])

        self.point(PLOT_LEFT, 300)
        self.x("click", "--repeat", 5, "--delay", 5, 4)
        self.assertEqual(self.range(), [0, round(span / 1.3**5)])  # the left edge stayed put
        self.drag((800, 300), (500, 300))
        dragged = self.range()[0]
        self.assertGreater(dragged, span / 20)
        self.click(1000, self.look().place_of("overview")[1])
        self.assertEqual(self.range()[1], span)
        self.x("key", "0")
        self.assertEqual(self.range(), [0, span])

    def test_a_held_key_keeps_zooming(self):
        self.open()
        self.x("keydown", "w")
        try:
            wait_for("the narrowest view", self.is_narrowest)
        finally:
            self.x("keyup", "w")

    def is_narrowest(self):
        found = re.search(r"([\d,]+) to ([\d,]+)", self.x("getwindowname", self.window))
        return int(found[2].replace(",", "")) - int(found[1].replace(",", "")) < 20

    def test_a_finding_flies_to_its_bubble(self):
        self.open()
        self.click(*self.look().place_of("exposed epilogue"))
        svg = self.look()
        begin, end = self.range()
        self.assertLess(end - begin, 20000)
        self.assertEqual(svg.after("Selection"), "exposed epilogue")
        self.assertIn("store(result);", svg.texts)
        self.assertRegex(self.title(), r"^gemm · launch \d · SM \d")
        middle = svg.place_of("Tensor cores")[1]
        self.wait_for_pixel(PLOT_LEFT + 330, middle, color_of("exposed_epilogue"))
        self.x("key", "t")
        self.wait_for_pixel(PLOT_LEFT + 330, middle, color_of("exposed_epilogue", "dark"))

    def test_a_selection_has_details_neighbours_and_arrows(self):
        self.open("--sm", "2", "--range", "20000:24000")
        before = self.look()
        self.click(*before.place_of("MMA[1]"))
        svg = self.look()
        self.assertEqual(svg.after("Selection"), "issuing MMA")
        self.assertEqual(svg.after("Where"), "Consumer 0, SM 2")
        self.assertIn("HGMMA", svg.text)
        halos = [
            sum(part.get("stroke-width") == "3.5" for part in s.elements) for s in (before, svg)
        ]
        self.assertEqual(halos[0], 0)
        self.assertGreaterEqual(halos[1], 3)

        self.x("key", "bracketleft")
        svg = self.look()
        self.assertEqual([svg.after("Selection"), svg.after("Stage")], ["waiting for data", "1"])
        self.x("key", "period", "period", "m")
        svg = self.look()
        self.assertEqual(svg.after("Selection"), "issuing MMA")
        self.assertIn(svg.after("Length"), svg.after("Duration"))
        self.x("key", "f")
        begin, end = self.range()
        self.assertLess(end - begin, 2500)
        self.x("key", "Escape")
        self.assertNotIn("Selection", self.look().texts)

    def test_the_map_opens_an_sm_whose_rows_expand(self):
        self.open()
        self.click(600, self.look().place_of("SM 5")[1])
        svg = self.look()
        self.assertIn("· SM 5 ·", self.title())
        self.assertNotIn("Warp 5", svg.texts)
        self.click(*svg.place_of("Consumer 0"))
        self.assertIn("Warp 5", self.look().texts)
        self.x("key", "Next")
        self.assertIn("· SM 6 ·", self.title())

    def test_a_dragged_range_gets_statistics(self):
        self.open("--view", "sm")
        axis = self.look().place_of("cycles")[1]
        self.drag((PLOT_LEFT + 20, axis), (PLOT_LEFT + 120, axis))
        svg = self.look()
        self.assertIn("Marked range", svg.texts)
        self.assertEqual(svg.texts[svg.texts.index("tensor cores busy") - 1], "100.0%")

    def test_search_steps_through_matches(self):
        self.open("--view", "sm")
        self.x("type", "/exposed")
        self.x("key", "Return")
        first = self.look()
        self.assertEqual(first.after("Selection"), "exposed epilogue")
        self.x("key", "Return")
        self.assertNotEqual(self.look().after("Start"), first.after("Start"))
        self.x("key", "question")
        self.assertIn("Keys", self.look().texts)

    def test_the_table_sorts_and_opens_a_launch(self):
        self.open()
        self.x("key", "1")
        self.click(*self.look().place_of("Duration"))
        svg = self.look()
        table = svg.texts[svg.texts.index("Duration ↑") :]
        self.assertEqual([text for text in table if text in ("gemm", "brief")][0], "brief")
        self.click(400, svg.place_of("Duration ↑")[1] + 25)
        self.assertRegex(self.title(), "^brief · launch 3 · All SMs")
        self.x("key", "5")
        self.assertEqual(self.look().after("Baseline"), "gemm")

    def test_resizing_and_hidpi(self):
        self.open(GDK_SCALE="2")
        self.assertEqual(self.look().elements[0].get("width"), str(WIDTH // 2))
        self.wait_for_pixel(4, 82, color_of("rule"))  # the line under the tabs, at twice 41
        self.x("windowsize", "--sync", self.window, 1200, 800)
        wait_for("the new size", lambda: self.look().elements[0].get("width") == "600")
        picture = self.save("ctrl+p", "synthetic-launch-1.png").read_bytes()
        self.assertEqual(struct.unpack(">I", picture[16:20]), (1200,))


if __name__ == "__main__":
    main()
