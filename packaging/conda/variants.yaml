# glibc 2.17 is that of RHEL and CentOS 7.
c_stdlib: [sysroot]
c_stdlib_version: ["2.17"]
cxx_compiler_version: ["13"]
