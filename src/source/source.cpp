#include "source/source.hpp"

#include <cerrno>

#include "conda/locate.hpp"

namespace envpack::source {
namespace {

fs::path find_active() {
  const std::string venv = environment_variable("VIRTUAL_ENV");
  const std::string conda = environment_variable("CONDA_PREFIX");
  if (!venv.empty() && !conda.empty()) {  // The one that was activated last is first on PATH.
    const std::string path = ":" + environment_variable("PATH") + ":";
    return path.find(":" + conda + "/bin:") < path.find(":" + venv + "/bin:") ? conda : venv;
  }
  if (!venv.empty() || !conda.empty()) return venv + conda;
  if (is_folder(".venv")) return ".venv";
  throw UsageError("no environment to pack",
                   "none was named, none is active, and there is no ./.venv",
                   "pass --prefix PATH or --name NAME");
}

class DirectorySource : public Source {
 public:
  explicit DirectorySource(Request request) : request_(std::move(request)) {}

  Installation scan() const override {
    const fs::path& given = request_.location;
    const fs::path real = real_path(given).value_or(given);
    return source::scan(real, {given.string(), real.string()}, {}, request_);
  }

 private:
  Request request_;
};

}  // namespace

std::unique_ptr<Source> open(const Request& request, Progress& progress) {
  if (is_file(request.location)) return open_archive(request, progress);
  return std::make_unique<DirectorySource>(request);
}

fs::path locate_environment(const fs::path& prefix, const std::string& name) {
  if (!prefix.empty() && !name.empty()) {
    throw UsageError("both a prefix and a name were given", "", "pass only one of them");
  }
  // A shell leaves "~" alone after "--prefix=".
  fs::path path = absolute_path(!prefix.empty() ? expand_home(prefix.string())
                                : !name.empty() ? conda::find_by_name(name)
                                                : find_active());
  if (real_path(path)) return path;
  if (errno != ENOENT) throw file_error("read", path.string(), errno);
  throw Error("cannot pack " + path.string(), "it does not exist",
              "check the path, or use --name for an environment's name");
}

}  // namespace envpack::source
