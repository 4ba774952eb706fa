# Builds libenvpack.so for each CPU that has a C compiler here, and writes runtime/libraries.hpp,
# which holds their bytes.
option(ENVPACK_ALL_CPUS "Fail unless the runtime can be built for every CPU" OFF)
file(GLOB runtime_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated/runtime)
file(WRITE ${generated}/empty.c "")

set(libraries "")
foreach(cpu IN ITEMS x86_64 aarch64 ppc64le)
  string(REPLACE ppc64 powerpc64 triple ${cpu}-linux-gnu)
  unset(compiler)
  find_program(compiler ${triple}-gcc NO_CACHE)
  if(NOT compiler AND cpu STREQUAL CMAKE_SYSTEM_PROCESSOR)
    set(compiler ${CMAKE_CXX_COMPILER})
  elseif(NOT compiler AND ENVPACK_ALL_CPUS)
    message(FATAL_ERROR "${triple}-gcc is not installed")
  elseif(NOT compiler)
    message(WARNING "${triple}-gcc is not installed, so this envpack cannot pack for ${cpu}")
    continue()
  endif()

  # Linking against empty stand-ins names glibc's libraries, but asks for no symbol version.
  # conda's builds set LD_RUN_PATH, which would put their directory into every archive.
  set(link ${CMAKE_COMMAND} -E env --unset=LD_RUN_PATH ${compiler} -shared -fPIC -nostdlib -Wl,--no-as-needed)
  set(out ${generated}/${cpu})
  file(MAKE_DIRECTORY ${out})
  add_custom_command(
    OUTPUT ${out}/libenvpack.so DEPENDS ${runtime_sources} ${CMAKE_CURRENT_LIST_DIR}/runtime.h
    COMMAND ${link} -xc ${generated}/empty.c -Wl,-soname,libc.so.6 -o ${out}/libc.so
    COMMAND ${link} -xc ${generated}/empty.c -Wl,-soname,libdl.so.2 -o ${out}/libdl.so
    COMMAND ${link} -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -O2 -Wall -Wextra -s
            -fvisibility=hidden -fno-stack-protector -Wl,-soname,libenvpack.so,-z,noexecstack
            -Wl,--hash-style=gnu,--build-id=none -xc ${runtime_sources} -xnone
            ${out}/libdl.so ${out}/libc.so -o ${out}/libenvpack.so
    COMMENT "Building libenvpack.so for ${cpu}" VERBATIM)
  list(APPEND libraries ${out}/libenvpack.so)
endforeach()

add_custom_command(
  OUTPUT ${generated}/libraries.hpp DEPENDS ${libraries} ${CMAKE_CURRENT_LIST_DIR}/embed_libraries.cmake
  COMMAND ${CMAKE_COMMAND} "-Dlibraries=${libraries}" -Doutput=${generated}/libraries.hpp
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_libraries.cmake VERBATIM)
add_custom_target(envpack_runtime DEPENDS ${generated}/libraries.hpp)
