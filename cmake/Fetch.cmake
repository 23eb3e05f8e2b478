# Pinned releases of the libraries, from Debian's archive. Each file is checked against the hash in its signed index.

set(ELASTIC_DEBIAN_MIRRORS "" CACHE STRING "Where missing libraries are downloaded from, tried in turn; by default apt's")
if(NOT ELASTIC_DEBIAN_MIRRORS)
  execute_process(COMMAND apt-get indextargets --format "$(REPO_URI)" "Label: Debian"
    OUTPUT_VARIABLE known OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]*[^/\n]" ELASTIC_DEBIAN_MIRRORS "${known}")
  list(REMOVE_DUPLICATES ELASTIC_DEBIAN_MIRRORS)
endif()

set(elastic_pin_spdlog s/spdlog/spdlog_1.15.2+ds.orig.tar.xz
  47c34d1efd947b6b81fe514dc772a8fb7c3a781050f7b19c09099575c16f6d5f)
set(elastic_pin_fmt f/fmtlib/fmtlib_10.1.1+ds1.orig.tar.gz
  7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17)
set(elastic_pin_nlohmann_json n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz
  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
set(elastic_pin_CLI11 c/cli11/cli11_2.4.1+ds.orig.tar.xz
  0b8fbf2398875f15f30a675c7f412123a2aaa38df2863e991de72004fd5f1292)
set(elastic_pin_xxhash x/xxhash/xxhash_0.8.3.orig.tar.gz
  aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
set(elastic_pin_zstd libz/libzstd/libzstd_1.5.7+dfsg.orig.tar.xz
  0c092ef267edce57ba7f3f2645c861f72eaf5e76273c6c3632869423464b90a5)
set(elastic_pin_lz4 l/lz4/lz4_1.10.0.orig.tar.gz
  537512904744b35e232912055ccf8ec66d768639ff3abe5788d90d792ec5f48b)
# Only their headers are used, which suit any architecture.
set(elastic_pin_tomlplusplus t/tomlplusplus/libtomlplusplus-dev_3.3.0+ds-1_amd64.deb
  2779cce0001466dcf60eb6262ff68a888d49f9e30aee80c499d1d4f6f9f6e12e)
set(elastic_pin_rapidjson r/rapidjson/rapidjson-dev_1.1.0+dfsg2-7.1_all.deb
  37d2bd2dd97e3f8a25d9d27958ba22dfed13550a515852cc30434e538b9f47a3)

# elastic_download(NAME FILE): FILE exists afterwards only if some mirror had the pinned bytes.
function(elastic_download name file)
  list(GET elastic_pin_${name} 0 path)
  list(GET elastic_pin_${name} 1 pinned_hash)
  foreach(mirror IN LISTS ELASTIC_DEBIAN_MIRRORS)
    message(STATUS "Downloading ${mirror}/pool/main/${path}")
    file(DOWNLOAD ${mirror}/pool/main/${path} ${file} STATUS status INACTIVITY_TIMEOUT 30 TIMEOUT 600)
    list(GET status 0 error)
    list(GET status 1 cause)
    if(error EQUAL 0)
      file(SHA256 ${file} hash)
      if(hash STREQUAL pinned_hash)
        return()
      endif()
      set(cause "its SHA-256 is ${hash}, not ${pinned_hash}")
    endif()
    message(STATUS "  failed: ${cause}")
    file(REMOVE ${file})
  endforeach()
endfunction()

# elastic_fetch(NAME): sets elastic_root_NAME to the unpacked release, or to nothing if it cannot be had.
function(elastic_fetch name)
  list(GET elastic_pin_${name} 1 hash)
  string(SUBSTRING ${hash} 0 8 hash)
  set(root ${PROJECT_BINARY_DIR}/fetched/${name}-${hash})
  set(elastic_root_${name} "" PARENT_SCOPE)
  if(NOT EXISTS ${root})
    file(REMOVE_RECURSE ${root}.partial)
    elastic_download(${name} ${root}.archive)
    if(NOT EXISTS ${root}.archive)
      return()
    endif()
    file(ARCHIVE_EXTRACT INPUT ${root}.archive DESTINATION ${root}.partial)
    if(EXISTS ${root}.partial/data.tar.xz)
      file(ARCHIVE_EXTRACT INPUT ${root}.partial/data.tar.xz DESTINATION ${root}.partial)
      file(RENAME ${root}.partial/usr ${root})
    else()
      file(GLOB top ${root}.partial/*)
      file(RENAME ${top} ${root})
    endif()
    file(REMOVE_RECURSE ${root}.partial ${root}.archive)
  endif()
  set(elastic_root_${name} ${root} PARENT_SCOPE)
endfunction()
