#include "support/cuda_libraries.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/basics/scratch.h"

namespace elastic::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;

class CudaLibraries : public ::testing::Test {
 protected:
  CudaLibraries() {
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
      variables.unset(name);
    }
  }

  std::string install(const std::string& where, const std::string& version = "13") const {
    return folder.write(where + "/libexample.so." + version, "");
  }

  ScratchFolder folder;
  ScratchEnvironment variables;
};

TEST_F(CudaLibraries, ComeInTheDocumentedOrder) {
  const std::vector<std::string> expected = {
      install("home/lib64"),
      install("home/lib64", "9"),
      install("home/targets/some-linux/lib"),
      install("home/extras/CUPTI/lib64"),
      install("path/lib64"),
      install("nvcc/lib64"),
      install("loader"),
      install("venv/lib/python3.12/site-packages/nvidia/cu13/lib"),
      install("venv/lib/python3.12/site-packages/nvidia/nvjitlink/lib", "12"),
      install("conda/lib/python3.9/site-packages/nvidia/cuda_cupti/lib", "12"),
      install("tools/lib/python3.11/site-packages/nvidia/cu13/lib"),
  };
  folder.write("tools/bin/python3", "", 0700);
  ASSERT_EQ(::symlink(folder.write("nvcc/bin/nvcc", "", 0700).c_str(), (folder / "tools/bin/nvcc").c_str()), 0);
  variables.set("CUDA_HOME", folder / "home");
  variables.set("CUDA_PATH", folder / "path");
  variables.set("PATH", folder / "tools/bin");
  variables.set("LD_LIBRARY_PATH", folder / "loader");
  variables.set("VIRTUAL_ENV", folder / "venv");
  variables.set("CONDA_PREFIX", folder / "conda");
  EXPECT_THAT(find_cuda_libraries("example"), ElementsAreArray(expected));
}

TEST_F(CudaLibraries, AreListedOnceWhateverLeadsToThem) {
  const std::string library = install("toolkit/lib64");
  install("toolkit/lib64", "13.debug");
  ASSERT_EQ(::symlink("lib64", (folder / "toolkit/lib").c_str()), 0);
  variables.set("CUDA_HOME", folder / "toolkit");
  variables.set("LD_LIBRARY_PATH", folder / "toolkit/lib/");
  EXPECT_THAT(find_cuda_libraries("example"), ElementsAre(library));
}

TEST_F(CudaLibraries, NeverComeFromStubsOrTheWorkingFolder) {
  install("stubs");
  install(".");
  install("lib64");
  variables.set("LD_LIBRARY_PATH", ":.:lib64::" + folder / "stubs/");
  variables.set("CUDA_HOME", ".");
  const std::string before = real_path(".");
  ASSERT_EQ(::chdir(folder.path().c_str()), 0);
  EXPECT_THAT(find_cuda_libraries("example"), IsEmpty());
  ASSERT_EQ(::chdir(before.c_str()), 0);
}

TEST_F(CudaLibraries, OneInTheProcessComesFirstAndLeadsToItsWheels) {
  const std::string loaded = folder.write("nvidia/other/lib/libexample.so.12", contents_of(ELASTIC_EMPTY_LIBRARY));
  const std::string in_toolkit = install("toolkit/lib64");
  const std::string in_wheel = install("nvidia/nvjitlink/lib");
  variables.set("CUDA_HOME", folder / "toolkit");
  EXPECT_THAT(loaded_libraries("libexample"), IsEmpty());

  void* handle = ::dlopen(loaded.c_str(), RTLD_LAZY);
  ASSERT_NE(handle, nullptr) << ::dlerror();
  EXPECT_THAT(loaded_libraries("libexample"), ElementsAre(loaded));
  EXPECT_THAT(find_cuda_libraries("example"), ElementsAre(loaded, in_toolkit, in_wheel));
  ::dlclose(handle);
}

// The search starts from the file that holds its code, so a copy of this program plays the wheel's.
TEST_F(CudaLibraries, AreFoundInTheWheelsBesideOurs) {
  const std::string program = real_path("/proc/self/exe");
  if (const std::size_t site_end = program.find("/site/elastic/bin/"); site_end != std::string::npos) {
    const std::string wheel = program.substr(0, site_end) + "/site/nvidia/cu13/lib/libexample.so.13";
    EXPECT_THAT(find_cuda_libraries("example"), ElementsAre(wheel));
    return;
  }
  install("site/nvidia/cu13/lib");
  const std::string copy = real_path(folder.write("site/elastic/bin/copy", contents_of(program), 0700));
  const std::string only_this =
      std::string("--gtest_filter=*.") + ::testing::UnitTest::GetInstance()->current_test_info()->name();
  EXPECT_EXIT(::execl(copy.c_str(), copy.c_str(), only_this.c_str(), nullptr), ::testing::ExitedWithCode(0), "");
}

TEST(LinkedLibraries, AreKnownByTheStartOfTheirNames) {
  EXPECT_TRUE(is_needed_by_a_library("libc.so"));
  EXPECT_FALSE(is_needed_by_a_library("libcupti"));
}

TEST_F(CudaLibraries, AreFoundBesideOurOwnFile) {
  EXPECT_THAT(find_cuda_libraries("elastic_empty"), ElementsAre(real_path(ELASTIC_EMPTY_LIBRARY)));
}

}  // namespace
}  // namespace elastic::testing
