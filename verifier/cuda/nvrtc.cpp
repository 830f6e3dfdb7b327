#include "verifier/cuda/nvrtc.hpp"

#include <fmt/format.h>
#include <nvrtc.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <map>

#include "verifier/cuda/inputs.hpp"
#include "verifier/support/cache.hpp"
#include "verifier/support/files.hpp"
#include "verifier/support/library.hpp"

namespace warpproof::cuda {

namespace {

namespace fs = std::filesystem;

struct Toolkit {
  Library library;
  fs::path path{}, include{};
  int major = 0, minor = 0;
};

std::vector<std::string> places_to_look() {
  if (const char* chosen = std::getenv("WARPPROOF_NVRTC"); chosen && *chosen) return {chosen};
  std::vector<std::string> folders, places{WARPPROOF_NVRTC_PATH};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    if (const char* root = std::getenv(variable); root && *root)
      folders.insert(folders.end(), {root + std::string("/lib64/"), root + std::string("/lib/")});
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64/"});
  for (const std::string& folder : folders)
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) places.push_back(folder + name);
  return places;
}

const Toolkit& toolkit() {
  static const Toolkit found = [] {
    Toolkit loaded{Library(places_to_look())};
    if (!loaded.library)
      throw InputError(
          "NVRTC was not found. Install it (Debian and Ubuntu: nvidia-cuda-dev; NVIDIA's and conda-forge's packages: "
          "cuda-nvrtc-dev), or set WARPPROOF_NVRTC to the path of libnvrtc.so");
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(WARPPROOF_IMPORT(loaded.library, nvrtcVersion)), &info);
    loaded.path = fs::canonical(info.dli_fname);
    WARPPROOF_IMPORT(loaded.library, nvrtcVersion)(&loaded.major, &loaded.minor);
    // NVRTC opens this by its bare name, which fails under the address sanitizer unless it is loaded already.
    const Library built_ins(
        {loaded.path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", loaded.major, loaded.minor)});
    for (const fs::path& folder : {loaded.path.parent_path().parent_path() / "include",
                                   fs::path("/usr/local/cuda/include"), fs::path("/usr/include")})
      if (loaded.include.empty() && fs::exists(folder / "cooperative_groups.h")) loaded.include = fs::canonical(folder);
    return loaded;
  }();
  return found;
}

#define NVRTC(name) WARPPROOF_IMPORT(toolkit().library, name)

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
      {"exception", "exceptions cannot be read; use assert() or exit()"},
      {"namespace \"std\" has no member", "docs/cuda.md lists the parts of the standard library that can be read"},
      {"identifier \"cuda",
       "docs/cuda.md lists the CUDA runtime calls that can be read; put a constant in place of a device query"},
  };
  log.erase(log.find_last_not_of(std::string_view("\n \0", 3)) + 1);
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

std::vector<const char*> pointers(const std::vector<std::string>& strings) {
  std::vector<const char*> all;
  all.reserve(strings.size());
  for (const std::string& string : strings) all.push_back(string.c_str());
  return all;
}

std::string call_nvrtc(const Compilation& compilation, Product product) {
  const SourceFile& source = compilation.source;
  std::vector<std::string> flags = compilation.flags;
  // NVRTC's own cache would start the GPU driver, which takes longer than compiling.
  if (std::pair(toolkit().major, toolkit().minor) >= std::pair(12, 9)) flags.emplace_back("--no-cache");
  std::vector<std::string> names, texts;
  for (const SourceFile& header : compilation.headers) names.push_back(header.path), texts.push_back(header.text);
  nvrtcProgram program = nullptr;
  if (NVRTC(nvrtcCreateProgram)(&program, source.text.c_str(), source.path.c_str(), int(names.size()),
                                pointers(texts).data(), pointers(names).data()) != NVRTC_SUCCESS)
    throw InputError(source.path + ": NVRTC could not start");
  const auto take = [&](auto* get_size, auto* get) {
    size_t size = 1;
    get_size(program, &size);
    std::string output(size, '\0');
    get(program, output.data());
    NVRTC(nvrtcDestroyProgram)(&program);
    return output;
  };
  if (NVRTC(nvrtcCompileProgram)(program, int(flags.size()), pointers(flags).data()) != NVRTC_SUCCESS)
    throw InputError(with_advice(take(NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog))));
  if (product == Product::MachineCode) return take(NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN));
  std::string ptx = take(NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX));
  ptx.pop_back();
  return ptx;
}

std::optional<Fingerprint> cache_key(const Compilation& compilation, Product product) {
  if (!cache::is_enabled()) return std::nullopt;
  const std::optional<Fingerprint> inputs = fingerprint_inputs(compilation, toolkit().include);
  struct stat library{};
  if (!inputs || stat(toolkit().path.c_str(), &library) != 0) return std::nullopt;
  return fingerprint(inputs->low, inputs->high, product, toolkit().major, toolkit().minor,
                     fingerprint_all(toolkit().path.native()).low, library.st_size, library.st_mtime);
}

std::string translate(const Compilation& compilation, Product product) {
  const std::optional<Fingerprint> key = cache_key(compilation, product);
  if (key)
    if (std::optional<std::string> earlier = cache::find(*key)) return std::move(*earlier);
  std::string output = call_nvrtc(compilation, product);
  // A header that was edited meanwhile may have been read in either state.
  if (key && key == cache_key(compilation, product)) cache::store(*key, output);
  return output;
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
  return translate({{source.path, adapted(source.text)}, headers, arguments(source, build, options)}, Product::Ptx);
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
                   product);
}

bool is_library_file(std::string_view path) {
  const std::string normal = fs::path(path).lexically_normal().string();
  return (!toolkit().include.empty() && normal.starts_with(toolkit().include.string() + "/")) ||
         normal.ends_with("warpproof.cuh") || !fs::is_regular_file(normal);
}

std::string describe_nvrtc() {
  return fmt::format(
      "NVRTC {}.{} at {}, {}", toolkit().major, toolkit().minor, toolkit().path.string(),
      toolkit().include.empty() ? "without the toolkit's headers" : "headers in " + toolkit().include.string());
}

}  // namespace warpproof::cuda
