pkg_check_modules(CLI_LIBRARIES REQUIRED IMPORTED_TARGET jansson libxxhash)

add_executable(segment-cli archive.c arguments.c batch.c gather.c inherit.c inputs.c key_index.c
  listing.c main.c memory.c merge.c options.c outcome.c overwrite.c paths.c plan.c recipe.c
  recognize.c record.c report.c results.c resume.c run.c sample_patterns.c samples.c store.c table.c
  terminal.c text.c uses.c values.c verify.c)
target_link_libraries(segment-cli PRIVATE segment_io PkgConfig::CLI_LIBRARIES Threads::Threads m)

# GCC 13 has no #embed, so the text of --help becomes an initializer list here.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS help.txt)
file(READ help.txt help_hex HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," help_bytes "${help_hex}")
file(CONFIGURE OUTPUT help_bytes.inc CONTENT "@help_bytes@0\n" @ONLY)
target_include_directories(segment-cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The man page is the same text, with its headings as sections.
file(READ help.txt help)
string(REGEX REPLACE "^Usage:[^\n]*\n\n(.*)\n$" "\\1" help "${help}")
string(REPLACE "Exit status: " "Exit status:\n" help "${help}")
string(REGEX REPLACE "\n\n([^\n]+):\n" "\n.SH \"\\1\"\n.nf\n" help "${help}")
string(REPLACE "-" "\\-" help "${help}")
configure_file(segment-cli.1.in ${PROJECT_BINARY_DIR}/segment-cli.1 @ONLY)
