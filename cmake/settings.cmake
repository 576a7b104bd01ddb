# Gathers the files that declare settings into one, base/settings/all.def, for C to include.
file(GLOB declarations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/base/settings/*.def)
set(lines ${declarations})
list(TRANSFORM lines REPLACE "^.*/src/(base/.+)$" "#include \"\\1\"\n")
foreach(type BYTES NUMBER SWITCH CHOICE SUBSET TEXT)
    list(APPEND lines "#undef SETTING_${type}\n")
endforeach()
list(JOIN lines "" text)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/base/settings/all.def CONTENT "${text}")
