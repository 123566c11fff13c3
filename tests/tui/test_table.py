"""The live table, a row's detail, and controlling the race."""

import re
import unittest

from harness import AMPLE_BUDGET, DEFAULT
from workstation import TINY, WorkstationTest, candidates, cursor_line

ENDLESS = [f"candidate c{i} {9000 - i} hang=0.01" for i in range(500)]


class Table(WorkstationTest):
    def test_a_race_without_the_default_says_why_it_has_no_speed_up(self):
        self.script("candidate alone 50")
        self.open().wait_for(" No default to compare with. Memory floor")

    def test_ties_failures_and_the_default_that_stays_visible(self):
        self.script(
            "candidate default 9000 baseline",
            "candidate a 50",
            "candidate b 50",
            "candidate bad 10 wrong",
            "many 60",
        )
        t = self.ranked(f"{TINY} {AMPLE_BUDGET}")
        t.wait_match(r"1= script:a .*\n +2= script:b ")
        t.wait_match(r"63 ◆script:default")
        t.keys("End")
        self.assertRegex(cursor_line(self.wait_cursor(t, "script:bad")), r"- +script:bad +wrong: ")
        t.keys("Enter")
        t.wait_match(r"status +wrong.*\n why +\S")

    def test_sort_filter_search_and_mouse(self):
        t = self.ranked()
        t.command("sort candidate")
        t.wait_until(lambda s: candidates(s) == ["default", "fast", "slow"])
        t.click_on("time")
        t.wait_until(lambda s: candidates(s) == ["fast", "default", "slow"])
        t.keys("I")
        t.wait_until(lambda s: candidates(s) == ["slow", "default", "fast"])
        t.type("/FAS\r")
        self.wait_cursor(t, "script:fast")
        t.type("\\slo\r")
        self.assertEqual(candidates(t.wait_for("Filter: slo.")), ["slow", "default"])
        self.escape(t, "Filter:")
        t.click(20, 5, button=64)
        self.wait_cursor(t, "script:slow")
        t.click_on("script:default")
        self.wait_cursor(t, "script:default")
        t.click_on("script:default")
        t.wait_match(r"candidate +script:default")
        t.click_on("Back")
        t.wait_for("op gemm")

    def test_clicks_that_arrive_together_all_count_in_their_order(self):
        t = self.ranked()
        t.click_on("script:default", "script:slow", "script:slow")
        t.wait_match(r"candidate +script:slow")

    def test_the_cursor_stays_on_its_candidate_and_freeze_holds_the_rows(self):
        self.script("candidate default 9999 baseline", *ENDLESS)
        t = self.open(f"{TINY} --budget 1000")
        t.wait_match(r"script:c\d")
        t.type("/default\r")
        rank = int(cursor_line(self.wait_cursor(t, "script:default")).split()[1])
        t.wait_match(rf"▶ +(?!{rank} )\d+ ◆script:default")
        t.keys("Z")
        frozen = t.wait_for("Frozen").splitlines()
        t.keys("z")
        self.assertEqual(t.wait_idle().splitlines()[4:-1], frozen[4:-1])
        t.keys("Z")
        self.assertNotIn("Not final", t.wait_gone("Frozen"))

    def test_searching_longer_starts_from_the_leaders(self):
        t = self.ranked()
        self.script(DEFAULT, "candidate new 70")
        t.keys("L")
        self.assertIn("fast", candidates(self.settled(t, "script:new")))

    def test_detail_and_side_by_side(self):
        self.script(DEFAULT, "candidate fast 50 kernel=tiny_kernel", "candidate slow 200")
        t = self.ranked("gemm m=5 n=4 k=4 --seed 7", size=(100, 38))
        t.keys("Down", "Enter")
        screen = t.wait_for("tiny_kernel", "registers", "first call", "█", "floor", "aligned to")
        self.assertRegex(screen, r"kernrank run gemm m=5 .*script:fast\s+--seed 7")
        t.keys("q", "Space", "Down", "Space", "v")
        t.wait_for("the left is 4.0")
        t.wait_match(r"script:fast +candidate +script:slow")

    def test_long_names_stay_apart_at_80_columns(self):
        names = [
            f"algo=66,tile={tile},stages=64xauto,splitk={split},reduction=compute,custom={custom},"
            f"cluster={cluster}"
            for tile in ("128x128", "128x16")
            for split, custom in ((2, 0), (2, 1), (16, 1))
            for cluster in ("2x1", "2x2")
        ]
        self.script(DEFAULT, *(f"candidate {name} {10 + i}" for i, name in enumerate(names)))
        screen = self.ranked().screen()
        shown = re.findall(r"^[▶ ] +\d+  (script .*?) +[━╸]", screen, re.MULTILINE)
        self.assertEqual(len(set(shown)), len(names), screen)
        self.assertRegex(screen, r"tile +splitk custom clus")
        self.assertIn(names[0], re.sub(r"\n ", "", screen))

    def two_providers(self, library_us, width=80):
        """Nine rows of a library, and six of a kernel that takes 10 to 15 us."""
        library = [f"candidate algo={i},tile=8x{i},splitk={i} {library_us + i}" for i in range(9)]
        shape = "flip={0},cluster_m=1,cluster_n={0},rows=12{0},columns=25{0}"
        ours = [
            f"candidate {shape.format(flip)},band={band},split={split},resident={resident} {10 + i} compiled"
            for i, (flip, band, split, resident) in enumerate(
                [(1, 16, 1, 1), (1, 4, 1, 1), (1, 4, 2, 1), (1, 4, 2, 2), (0, 1, 1, 1)]
            )
        ]
        ours.append(ours[-1].replace("cluster_m=1", "cluster_m=2").replace(" 14 ", " 15 "))
        self.script(DEFAULT, *library, *ours)
        return self.ranked(f"{TINY} --search exhaustive", size=(width, 30)).screen()

    def test_the_columns_are_those_of_the_leading_provider(self):
        screen = self.two_providers(library_us=90)
        self.assertRegex(screen, r"rank +fl cm cn row col ba sp re ")
        self.assertRegex(screen, r"1  jit +1 +1 +1 +121 +251 +16 +1 +1 ")

    def test_a_heading_of_initials_leaves_its_room_to_the_others(self):
        screen = self.two_providers(library_us=90, width=106)
        self.assertRegex(screen, r"flip cm cn rows columns band split resident ")

    def test_the_long_names_of_a_second_provider_stay_apart_too(self):
        screen = self.two_providers(library_us=1)
        shown = re.findall(r"^[▶ ] +\d+  (jit .*?) +[━╸]", screen, re.MULTILINE)
        self.assertEqual(len(set(shown)), 6, screen)
        self.assertRegex(shown[3], "^jit f1 ?cm1 ?cn1 ?ro121 ?co251 ?b4 ?s2 ?re2$")


if __name__ == "__main__":
    unittest.main()
