#include <unistd.h>
#include <csignal>
#include <iostream>

#include "base/file.hpp"
#include "cli/console.hpp"

int main(int argc, char** argv) {
  // A closed pipe and a file size limit become errors that name their cause.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const int status =
      envpack::cli::run({argv, argv + argc}, {std::cout, std::cerr, ::isatty(STDOUT_FILENO) == 1,
                                              ::isatty(STDERR_FILENO) == 1,
                                              envpack::environment_variable("NO_COLOR").empty() &&
                                                  envpack::environment_variable("TERM") != "dumb"});
  envpack::cli::exit_if_interrupted();
  return status;
}
