#include "verifier/check/subject.hpp"

#include "verifier/litmus/reader.hpp"
#include "verifier/prove/specification.hpp"
#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof {

bool is_test_file(std::string_view path) {
  return path.ends_with(".litmus") || path.ends_with(".cu") || path.ends_with(".ptx");
}

Subject Subject::read(SourceFile file, const cuda::SourceOptions& options) {
  const std::string path = file.path;
  if (!is_test_file(path)) throw InputError(path + ": the name must end in .cu, .ptx or .litmus");
  if (path.ends_with(".litmus")) return {path, std::make_shared<Program>(litmus::read(std::move(file)))};
  auto source = std::make_shared<cuda::Source>(std::move(file), options);
  const auto written = std::make_shared<Program>(source->as_written());
  if (!prove::states_invariants(*written)) return {path, written, source};
  return {path, std::make_shared<Program>(prove::without_invariants(*written)), source, written};
}

Subject Subject::load(const std::string& path, const cuda::SourceOptions& options) {
  return read({path, read_text(path)}, options);
}

}  // namespace warpproof
