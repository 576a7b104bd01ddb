# What only launchers do with settings. Include "settings/launcher.h".
add_library(sluice_launcher_settings STATIC launcher.c)
target_include_directories(sluice_launcher_settings PUBLIC ..)
target_link_libraries(sluice_launcher_settings PUBLIC sluice_core)
