# Turns the scripts of this directory into string constants: runtime/embedded.hpp declares them.
file(GLOB scripts CONFIGURE_DEPENDS
     ${CMAKE_CURRENT_LIST_DIR}/*.py ${CMAKE_CURRENT_LIST_DIR}/*.sh ${CMAKE_CURRENT_LIST_DIR}/*.fish)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})

set(definitions "")
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${script} text)
  string(APPEND definitions "const std::string_view ${name} = R\"embedded(${text})embedded\";\n")
endforeach()

set(embedded_source ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
file(CONFIGURE OUTPUT ${embedded_source} @ONLY CONTENT
     "#include \"runtime/embedded.hpp\"\nnamespace envpack::runtime {\n@definitions@}\n")
