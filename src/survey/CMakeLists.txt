find_path(TOML_FOLDER toml++/toml.h REQUIRED)

nexa_layer(survey USES check value io)
# Used as headers only, so that no command pays for one more shared library at its start.
target_include_directories(nexa_survey SYSTEM PRIVATE ${TOML_FOLDER})
