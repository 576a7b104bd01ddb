# Manual pages and bash completion. Both come from each command's --help, so neither can drift.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(pages ${PROJECT_BINARY_DIR}/share/man)
set(completions ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
file(MAKE_DIRECTORY ${pages}/man1 ${pages}/man5 ${completions})
add_custom_target(manual ALL)

# Makes NAME.SECTION from the PARTS, which page.py describes. ALIASES are the command's other names.
function(add_manual_page name section)
    cmake_parse_arguments(page "" "" "PARTS;ALIASES;DEPENDS" ${ARGN})
    set(page ${pages}/man${section}/${name}.${section})
    set(inputs ${page_PARTS})
    list(TRANSFORM inputs REPLACE "@.*" "")
    list(FILTER inputs INCLUDE REGEX "\\.md$")
    list(TRANSFORM inputs PREPEND ${PROJECT_SOURCE_DIR}/docs/)
    add_custom_command(OUTPUT ${page}
        COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/page.py ${page} ${PROJECT_VERSION}
                ${page_PARTS}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs
        DEPENDS page.py ${inputs} ${page_DEPENDS} VERBATIM)
    target_sources(manual PRIVATE ${page})
    foreach(alias IN LISTS page_ALIASES)
        file(CREATE_LINK ${name}.${section} ${pages}/man${section}/${alias}.${section} SYMBOLIC)
    endforeach()
endfunction()

set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(launchers mpiexec mpiexec.hydra orterun prterun)
set(wrappers mpicxx mpic++ mpiCC)
if(HAVE_FORTRAN)
    list(APPEND wrappers mpifort mpif90 mpif77)
endif()
add_manual_page(mpirun 1 PARTS ${bin}/mpirun running.md clusters.md report.md flags.md
                ALIASES ${launchers}
                DEPENDS mpirun)
add_manual_page(mpicc 1 PARTS ${bin}/mpicc compiling.md ALIASES ${wrappers} DEPENDS ${bin}/mpicc)
add_manual_page(sluice 1 PARTS ${bin}/sluice "settings.md@Seeing the values" stuck.md
                DEPENDS sluice)
add_manual_page(ompi_info 1 PARTS ${bin}/ompi_info settings.md@ompi_info DEPENDS ompi_info)
add_manual_page(sluice.conf 5 PARTS settings.md)

# bash-completion loads the file that has the command's name.
configure_file(completion.bash ${completions}/sluice COPYONLY)
foreach(name mpirun ${launchers} ompi_info mpicc ${wrappers})
    file(CREATE_LINK sluice ${completions}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${pages} ${PROJECT_BINARY_DIR}/share/bash-completion DESTINATION share)
