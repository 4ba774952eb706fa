#include "source/source.hpp"

#include "source/scan.hpp"

namespace envpack::source {
namespace {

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

}  // namespace envpack::source
