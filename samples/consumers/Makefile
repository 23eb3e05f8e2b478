# The same programs by pkg-config. PKG_CONFIG_PATH must lead to lib/pkgconfig of an installed libelastic.
CUDA_HOME ?= /usr/local/cuda
ARCHITECTURE ?= sm_90

elastic := $(shell pkg-config --cflags --libs elastic)
libdir := $(shell pkg-config --variable=libdir elastic)

all: squares multiples

squares: squares.c
	$(CC) -I$(CUDA_HOME)/include $< $(elastic) -ldl -Wl,-rpath,$(libdir) -o $@

multiples: multiples.cu
	$(CUDA_HOME)/bin/nvcc -ccbin $(CXX) -std=c++17 -arch=$(ARCHITECTURE) $< $(elastic) -L$(CUDA_HOME)/lib \
	  -Xlinker -rpath=$(libdir) -o $@
