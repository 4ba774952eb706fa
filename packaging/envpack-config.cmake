# Defines envpack::envpack. The library is static, so its user links its dependencies too.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/envpack-targets.cmake)
