// A shared library for the tests to find and load.
extern "C" int elastic_empty() { return 0; }
