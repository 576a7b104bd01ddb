# What a job would find, for the commands that describe one. Include "info/forecast.h".
add_library(sluice_forecast STATIC forecast.c)
target_include_directories(sluice_forecast PUBLIC ..)
target_link_libraries(sluice_forecast PUBLIC sluice_launcher_settings)

add_executable(ompi_info facts.c main.c parameters.c print.c)
target_link_libraries(ompi_info PRIVATE sluice_forecast)
install(TARGETS ompi_info DESTINATION bin)
