file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sluice ${sources})
target_link_libraries(sluice PRIVATE sluice_forecast sluice_redirect)
install(TARGETS sluice DESTINATION bin)
