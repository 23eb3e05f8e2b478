"""A kernel that the library knows only by its symbol belongs to the file that holds the symbol."""

import shutil

from harness import BUILD, CUBIN, INPUTS, PreloadTest


class AdoptionTest(PreloadTest):
    def test_a_listed_librarys_kernel_does_not_end_partitions(self) -> None:
        for name, ends_partitions in (("libcublasLt.so.13", False), ("libmine.so", True)):
            with self.subTest(name):
                library = shutil.copy(INPUTS / "libowns_code.so", self.new_folder() / name)
                run = self.execute([BUILD / "tests/api/adopts", CUBIN, library], {"ELASTIC_LOG": "info"}, preload=())
                self.assertEqual(run.status, 0, run.messages)
                self.assertEqual(any("plain may wait" in line for line in run.messages), ends_partitions, run.messages)
