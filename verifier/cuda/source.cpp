#include "verifier/cuda/source.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "verifier/cuda/nvrtc.hpp"
#include "verifier/ptx/linker.hpp"
#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cuda {

namespace {

namespace fs = std::filesystem;

ptx::Module build(SourceFile file, Build kind, const SourceOptions& options,
                  const std::vector<SourceFile>& headers = {}) {
  // The macro that stands in for `catch` needs a declaration.
  for (const char* handler : {"catch (...)", "catch(...)"}) boost::replace_all(file.text, handler, "catch(int _)");
  std::string text = compile(file, kind, options.compiler_flags, headers);
  try {
    return ptx::parse(std::move(text), file.path + " (its PTX)");
  } catch (const InputError& error) {
    throw InputError(error.what() + std::string("; look at the file's inline assembly"));
  }
}

bool mentions_architecture(const std::string& text) { return text.find("__CUDA_ARCH__") != std::string::npos; }

// The user's headers, under the names by which they are included.
void collect_headers(const std::string& text, std::vector<fs::path> folders, std::vector<SourceFile>& found) {
  for (size_t at = text.find("include"); at != std::string::npos; at = text.find("include", at + 1)) {
    const size_t open = text.find_first_not_of(" \t", at + 7);
    if (open == std::string::npos || (text[open] != '"' && text[open] != '<')) continue;
    const std::string name = text.substr(open + 1, text.find_first_of("\">\n", open + 1) - open - 1);
    for (const fs::path& folder : std::vector(folders)) {
      if (!fs::is_regular_file(folder / name) || is_library_file((folder / name).string()) ||
          std::ranges::count(found, name, &SourceFile::path))
        continue;
      found.push_back({name, read_text(folder / name)});
      folders.insert(folders.begin(), (folder / name).parent_path());
      collect_headers(std::string(found.back().text), folders, found);
    }
  }
}

}  // namespace

Source::Source(SourceFile file, SourceOptions options) : file_(std::move(file)), options_(std::move(options)) {
  if (file_.path.ends_with(".ptx")) {
    ptx_file_ = file_;
    optimised_ = debug_ = ptx::parse(file_.text, file_.path);
    const PtxLauncher launcher = main_for_ptx(options_.harness, debug_, file_.path);
    file_ = {"launch", launcher.text};
    host_ = ptx::parse(boost::replace_all_copy(compile(file_, Build::Debug, options_.compiler_flags, {}),
                                               kernel_stand_in, launcher.kernel),
                       file_.path);
    return;
  }
  debug_ = build(file_, Build::Debug, options_);
  if (const ptx::Function* main = debug_.function("main"); !main || !main->defined) {
    file_.text += main_for_source(options_.harness, debug_, file_.path);
    debug_ = build(file_, Build::Debug, options_);
  }
  build_host_apart();
}

void Source::build_host_apart() {
  std::vector<fs::path> folders{fs::absolute(file_.path).parent_path()};
  for (const std::string& flag : options_.compiler_flags)
    if (flag.starts_with("-I")) folders.emplace_back(flag.substr(2));
  std::vector<SourceFile> headers;
  collect_headers(file_.text, folders, headers);
  std::erase_if(headers, [](const SourceFile& header) { return !mentions_architecture(header.text); });
  if (mentions_architecture(file_.text) || !headers.empty()) host_ = build(file_, Build::Host, options_, headers);
}

Program Source::link(const ptx::Module& device, bool fuse, std::optional<ptx::Example> example) const {
  const auto source = [&](std::string_view path) -> std::optional<SourceFile> {
    if (fs::path(path).lexically_normal() == fs::absolute(file_.path).lexically_normal()) return file_;
    if (is_library_file(path)) return std::nullopt;
    return SourceFile{fs::proximate(path), read_text(std::string(path))};
  };
  Program program = ptx::Linker(host_ ? *host_ : debug_, device, {fuse, source, ptx_file_, example}).link();
  if (program.files.empty()) program.files.push_back(file_);
  return program;
}

Program Source::as_written() const { return link(debug_, false); }

Program Source::as_example(ptx::Example example) const { return link(debug_, false, example); }

Program Source::as_optimised() { return link(optimised_module(), true); }

const ptx::Module& Source::optimised_module() {
  if (!optimised_) optimised_ = build(file_, Build::Optimised, options_);
  return *optimised_;
}

}  // namespace warpproof::cuda
