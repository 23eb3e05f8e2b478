# Real output of NVIDIA's tools. nvcc is slow, so most forms are made from one PTX file by its back ends.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/fixtures)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/fixtures)
file(MAKE_DIRECTORY ${folder})
set(nvcc ${CMAKE_CUDA_COMPILER} -Wno-deprecated-gpu-targets -Xcompiler=-fPIC)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
set(ptxas ${CUDAToolkit_BIN_DIR}/ptxas)
set(fatbinary ${CUDAToolkit_BIN_DIR}/fatbinary -64)
# The test stands in for the CUDA runtime, as far as loading a library needs it.
set(link_library ${CMAKE_CXX_COMPILER} -shared -Wl,-z,lazy)

set(fixtures "")
macro(fixture name)
  cmake_parse_arguments(FIXTURE "" "" "FROM;RUN" ${ARGN})
  list(TRANSFORM FIXTURE_FROM PREPEND ${folder}/ REGEX "^[^/]")
  add_custom_command(OUTPUT ${folder}/${name} COMMAND ${FIXTURE_RUN} DEPENDS ${FIXTURE_FROM}
    WORKING_DIRECTORY ${folder} VERBATIM)
  list(APPEND fixtures ${folder}/${name})
endmacro()

fixture(scale.o FROM ${sources}/scale.cu RUN ${nvcc} -c ${sources}/scale.cu -o scale.o -fmad=false
  -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_75,code=sm_80
  -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90)
fixture(scale FROM scale.o RUN ${nvcc} -arch=sm_90 scale.o -o scale)
fixture(scale.so FROM scale.o RUN ${link_library} scale.o -o scale.so)

foreach(unit caller callee)
  fixture(${unit}.o FROM ${sources}/${unit}.cu RUN ${nvcc} -arch=sm_90 -G -dc ${sources}/${unit}.cu -o ${unit}.o)
endforeach()
fixture(link.o FROM caller.o callee.o RUN ${nvcc} -arch=sm_90 -G -dlink caller.o callee.o -o link.o)
fixture(linked.so FROM link.o RUN ${link_library} caller.o callee.o link.o -o linked.so)

fixture(scale.ptx FROM ${sources}/scale.cu RUN ${nvcc} -arch=sm_90 -ptx ${sources}/scale.cu -o scale.ptx)
fixture(scale.cubin FROM scale.ptx RUN ${ptxas} -arch=sm_90 scale.ptx -o scale.cubin)
fixture(lineinfo.cubin FROM scale.ptx RUN ${ptxas} -arch=sm_90a -lineinfo --fmad=false scale.ptx -o lineinfo.cubin)
fixture(specific.fatbin FROM lineinfo.cubin RUN ${fatbinary} --create=specific.fatbin
  --image3=kind=elf,sm=90a,file=lineinfo.cubin --image3=kind=ptx,sm=90,file=scale.ptx)
fixture(unfused.cubin FROM scale.ptx RUN ${ptxas} -arch=sm_90 --fmad=false scale.ptx -o unfused.cubin)
fixture(unfused.fatbin FROM unfused.cubin RUN ${fatbinary} --create=unfused.fatbin
  --image3=kind=elf,sm=90,file=unfused.cubin --image3=kind=ptx,sm=90,file=scale.ptx)

foreach(mode none default speed balance size)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    set(compress --compress-mode=${mode})
  elseif(mode STREQUAL none)
    set(compress --compress=false)
  else()
    set(compress --compress-all)
  endif()
  fixture(${mode}.fatbin FROM scale.cubin RUN ${fatbinary} --create=${mode}.fatbin ${compress}
    --image3=kind=elf,sm=90,file=scale.cubin --image3=kind=ptx,sm=90,file=scale.ptx)
endforeach()
add_custom_target(image_fixtures DEPENDS ${fixtures})

elastic_test(image_test SOURCES choice_test.cpp damage_test.cpp formats_test.cpp USES elastic_image)
add_dependencies(image_test image_fixtures)
set_target_properties(image_test PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(image_test PRIVATE ELASTIC_FIXTURES="${folder}" ELASTIC_PTXAS="${ptxas}")
