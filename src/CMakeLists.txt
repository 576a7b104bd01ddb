# The core: everything beneath the front ends.
set(layers base os boot datatype transport engine p2p comm coll world rma io)
list(TRANSFORM layers APPEND /*.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layers})
add_library(sluice_core STATIC ${sources})
