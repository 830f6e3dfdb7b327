#include "verifier/cuda/nvrtc.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <map>

#include "verifier/cuda/compiler.hpp"
#include "verifier/support/cache.hpp"
#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cuda {

namespace {

namespace fs = std::filesystem;

struct Toolkit : Compiler {
  fs::path include{};
};

const Toolkit& toolkit() {
  static const Toolkit found = [] {
    Toolkit loaded{find_nvrtc()};
    for (const fs::path& folder : {fs::path(loaded.path).parent_path().parent_path() / "include",
                                   fs::path("/usr/local/cuda/include"), fs::path("/usr/include")})
      if (loaded.include.empty() && fs::exists(folder / "cooperative_groups.h")) loaded.include = fs::canonical(folder);
    return loaded;
  }();
  return found;
}

// Header name to text. The prelude already holds what the C and CUDA headers would declare.
const std::map<std::string, std::string>& stand_ins() {
  static const auto headers = [] {
    std::map<std::string, std::string> all;
    for (const BuiltInFile& file : built_in_files())
      if (file.path.starts_with("kernels/host/"))
        all["warpproof/" + fs::path(file.path).filename().string()] = file.text;
    for (auto& [name, text] : all) boost::replace_all(text, "#include \"", "#include \"warpproof/");
    all["warpproof.cuh"] = built_in_file("kernels/include/warpproof.cuh").value_or("");
    for (const std::string name : {"assert", "stdio", "stdlib", "stdint", "stddef", "string", "math", "limits", "float",
                                   "time", "inttypes", "stdbool"})
      all[name + ".h"] = all["c" + name] = "";
    for (const char* name : {"cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h",
                             "device_functions.h", "device_atomic_functions.h", "unistd.h", "new", "initializer_list"})
      all[name] = "";
    const auto forward = [&](const std::string& to, std::initializer_list<const char*> names) {
      for (const char* name : names) all[name] = "#include \"warpproof/" + to + "\"\n";
    };
    forward("cpp_utility.h", {"utility", "type_traits", "limits", "functional", "array", "iterator", "bit"});
    forward("cpp_vector.h", {"vector", "memory"});
    forward("cpp_algorithm.h", {"algorithm", "numeric"});
    forward("cpp_string.h", {"string", "stdexcept", "exception"});
    forward("cpp_map.h", {"set", "map", "unordered_set", "unordered_map"});
    forward("cpp_random.h", {"random"});
    forward("cpp_chrono.h", {"chrono"});
    forward("cpp_iostream.h", {"iostream", "iomanip", "ostream"});
    // CUDA 12's libcu++ includes its own parts by the standard names, so once it is in use a name means both.
    for (auto& [name, text] : all)
      if (const std::string part = "cuda/std/detail/libcxx/include/" + name;
          fs::exists(toolkit().include / part) && fs::exists(toolkit().include / "cuda/std" / name))
        text = fmt::format("{}\n#ifdef _LIBCUDACXX_VERSION\n#include <{}>\n#endif\n", text, part);
    // CUB before 2.4 takes its type traits from the host's library.
    if (fs::exists(toolkit().include / "cub"))
      all["iterator"] += R"(
#if defined(CUB_VERSION) && CUB_VERSION < 200400
#include <cuda/std/iterator>
namespace std { using namespace ::cuda::std; }
#endif
)";
    return all;
  }();
  return headers;
}

std::string with_advice(std::string log) {
  constexpr std::pair<std::string_view, std::string_view> advice[] = {
      {"cannot open source file",
       "a missing header of your own needs -I; docs/cuda.md lists the standard headers that can be read"},
      {"dynamic initialization is not supported", "move the variable into main(), or give it a constant initialiser"},
      {"exception", "include <stdexcept> before any try or throw"},
      {"namespace \"std\" has no member", "docs/cuda.md lists the parts of the standard library that can be read"},
      {"invalid value for --gpu-architecture",
       "this NVRTC does not know the GPU; set WARPPROOF_NVRTC to another libnvrtc.so"},
      {"identifier \"cuda",
       "docs/cuda.md lists the CUDA runtime calls that can be read; put a constant in place of a device query"},
  };
  log.erase(log.find_last_not_of("\n ") + 1);
  for (const auto& [symptom, remedy] : advice)
    if (log.find(symptom) != std::string::npos) log += fmt::format("\nhelp: {}", remedy);
  return log;
}

std::vector<std::string> arguments(const SourceFile& source, Build build, const std::vector<std::string>& options) {
  std::vector<std::string> all{"-default-device",
                               "-rdc=true",
                               "-arch=compute_90",
                               "-std=c++20",
                               "-w",
                               "-device-int128",
                               "--pre-include=warpproof/prelude.h"};
  if (build == Build::Optimised) all.emplace_back("-lineinfo");
  else all.insert(all.end(), {"-G", "--fmad=false"});
  all.push_back("-I" + fs::absolute(source.path).parent_path().string());
  all.insert(all.end(), options.begin(), options.end());
  if (!toolkit().include.empty())
    all.insert(all.end(), {"-I" + toolkit().include.string(), "-I" + (toolkit().include / "cccl").string()});
  return all;
}

std::optional<Fingerprint> cache_key(const Compilation& compilation, Product product) {
  if (!cache::is_enabled()) return std::nullopt;
  const std::optional<Fingerprint> inputs = fingerprint_inputs(compilation, toolkit().include);
  struct stat library{};
  if (!inputs || stat(toolkit().path.c_str(), &library) != 0) return std::nullopt;
  return fingerprint(inputs->low, inputs->high, product, toolkit().major, toolkit().minor,
                     fingerprint_all(toolkit().path).low, library.st_size, library.st_mtime);
}

std::string translate(const Compilation& compilation, Product product, bool is_users) try {
  const std::optional<Fingerprint> key = cache_key(compilation, product);
  if (key)
    if (std::optional<std::string> earlier = cache::find(*key)) return std::move(*earlier);
  std::string output = call_nvrtc(compilation, product, is_users);
  // A header that was edited meanwhile may have been read in either state.
  if (key && key == cache_key(compilation, product)) cache::store(*key, output);
  return output;
} catch (const InputError& error) {
  throw InputError(with_advice(error.what()));
}

}  // namespace

std::string compile(const SourceFile& source, Build build, const std::vector<std::string>& options,
                    const std::vector<SourceFile>& user_headers) {
  const auto adapted = [&](const std::string& text) {
    return build == Build::Host ? boost::replace_all_copy(text, "__CUDA_ARCH__", "__HOST_PASS__") : text;
  };
  std::vector<SourceFile> headers;
  for (const auto& [name, text] : stand_ins()) headers.push_back({name, text});
  for (const SourceFile& header : user_headers)
    if (!stand_ins().contains(header.path)) headers.push_back({header.path, adapted(header.text)});
  return translate({{source.path, adapted(source.text)}, headers, arguments(source, build, options)}, Product::Ptx,
                   true);
}

std::string compile_harness(const std::string& text, unsigned architecture, Product product) {
  std::vector<SourceFile> headers;
  for (const BuiltInFile& file : built_in_files())
    if (file.path.starts_with("kernels/device/")) headers.push_back({std::string(file.path), std::string(file.text)});
  const std::string target = product == Product::Ptx ? "-arch=compute_" : "-arch=sm_";
  return translate({{"harness.cu", text},
                    headers,
                    {target + std::to_string(architecture), "-std=c++20", "-default-device", "-w",
                     product == Product::Ptx ? "-rdc=true" : "-rdc=false"}},
                   product, false);
}

bool is_library_file(std::string_view path) {
  const std::string normal = fs::path(path).lexically_normal().string();
  return (!toolkit().include.empty() && normal.starts_with(toolkit().include.string() + "/")) ||
         normal.ends_with("warpproof.cuh") || !fs::is_regular_file(normal);
}

std::string describe_nvrtc() {
  return fmt::format(
      "NVRTC {}.{} at {}, {}", toolkit().major, toolkit().minor, toolkit().path,
      toolkit().include.empty() ? "without the toolkit's headers" : "headers in " + toolkit().include.string());
}

}  // namespace warpproof::cuda
