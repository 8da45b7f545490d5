# Makes a static library `target` and a shared one `target`_shared, which other projects know as
# Segment::NAME_static and Segment::NAME. LINK_INSTALLED is LINK spelled without CMake's targets, so
# that neither an installed package nor pkg-config has to find them again.
function(seg_add_libraries target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;FILE" "OBJECTS;LINK;LINK_INSTALLED")
  add_library(${target} STATIC ${arg_OBJECTS})
  add_library(${target}_shared SHARED ${arg_OBJECTS})
  add_library(Segment::${arg_NAME}_static ALIAS ${target})
  add_library(Segment::${arg_NAME} ALIAS ${target}_shared)
  foreach(library ${target} ${target}_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${arg_FILE} LINKER_LANGUAGE C)
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  endforeach()

  target_link_libraries(${target} INTERFACE
    "$<BUILD_INTERFACE:$<LINK_ONLY:${target}_needs>>" "$<INSTALL_INTERFACE:${arg_LINK_INSTALLED}>")
  add_library(${target}_needs INTERFACE)
  target_link_libraries(${target}_needs INTERFACE ${arg_LINK})
  list(JOIN arg_LINK_INSTALLED " " flags)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${arg_NAME}_static SEG_LINK_FLAGS "${flags}")

  target_link_libraries(${target}_shared PRIVATE ${arg_LINK})
  target_link_options(${target}_shared PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target}_shared PROPERTIES EXPORT_NAME ${arg_NAME})
  # A wheel cannot hold the links that go with a version.
  if(NOT SKBUILD)
    set_target_properties(${target}_shared PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  endif()
endfunction()
