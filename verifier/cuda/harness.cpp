#include "verifier/cuda/harness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "verifier/ptx/linker.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::cuda {

namespace {

struct Body {
  std::string before, after;
  std::vector<std::string> passed;
};

void add_argument(Body& body, std::string_view declaration) {
  const bool numba = declaration.starts_with("numba ");
  if (numba) declaration.remove_prefix(6);
  const size_t end = std::min(declaration.find_first_of("[="), declaration.size());
  std::string_view name = declaration.substr(0, end);
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  const size_t start = name.find_last_of(" *");
  if (start == std::string_view::npos)
    throw InputError(
        fmt::format("--arg '{}' is not a declaration such as 'int n = 4' or 'int x[4] = {{1, 2}}'", declaration));
  name.remove_prefix(start + 1);
  body.before += fmt::format("  {}{};\n", declaration, declaration.find('=') == std::string_view::npos ? " = {}" : "");
  if (!declaration.substr(end).starts_with('[')) {
    body.passed.emplace_back(name);
    return;
  }
  body.before += fmt::format("  const auto {0}_bytes = sizeof {0};\n", name);
  // Reports name an allocation after its variable.
  body.before += fmt::format(
      "  auto* {0}_on_device = {0} + 0;\n  {{ auto* {0} = {0}_on_device;\n  cudaMalloc(&{0}, {0}_bytes); {0}_on_device "
      "= {0}; }}\n"
      "  cudaMemcpy({0}_on_device, {0}, sizeof {0}, cudaMemcpyHostToDevice);\n",
      name);
  body.after += fmt::format("  cudaMemcpy({0}, {0}_on_device, sizeof {0}, cudaMemcpyDeviceToHost);\n", name);
  const std::string data = fmt::format("{}_on_device", name), item = fmt::format("sizeof *{}", name);
  const std::string count = fmt::format("sizeof {} / {}", name, item);
  // Numba passes: meminfo, parent, number of items, item size, data, shape, stride.
  if (numba) body.passed.insert(body.passed.end(), {"0L", "0L", count, item, data, count, item});
  else body.passed.push_back(data);
}

Body body_of(const Harness& harness) {
  Body body;
  for (const std::string& declaration : harness.arguments) add_argument(body, declaration);
  body.after += "  cudaDeviceSynchronize();\n";
  for (const std::string& condition : harness.postconditions) body.after += fmt::format("  assert({});\n", condition);
  return body;
}

std::string main_launching(const Harness& harness, const Body& body, std::string_view kernel) {
  return fmt::format("\nint main() {{\n{}  {}<<<dim3({}), dim3({}), {}>>>({});\n{}}}\n", body.before, kernel,
                     harness.grid, harness.block, harness.shared_bytes, fmt::join(body.passed, ", "), body.after);
}

const ptx::Function& choose_kernel(const Harness& harness, const ptx::Module& module, const std::string& file) {
  std::vector<const ptx::Function*> matching;
  std::vector<std::string> names;
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.defined || function.name.find("__warpproof") != std::string_view::npos)
      continue;
    names.push_back(ptx::readable_name(function.name));
    if (names.back() == harness.kernel || function.name == harness.kernel) return function;
    if (function.name.find(harness.kernel) != std::string_view::npos) matching.push_back(&function);
  }
  if (matching.size() == 1) return *matching[0];
  if (names.empty()) throw InputError(file + ": has neither a main() nor a kernel");
  throw InputError(
      fmt::format("{}: has no main(); choose one of its kernels with --kernel: {}", file, fmt::join(names, ", ")));
}

void check_count(const ptx::Function& kernel, const Body& body, const std::string& file) {
  if (body.passed.size() != kernel.parameters.size())
    throw InputError(
        fmt::format("{}: has no main(), and {} takes {} parameters but --arg gives {}; see docs/kernels.md", file,
                    ptx::readable_name(kernel.name), kernel.parameters.size(), body.passed.size()));
}

}  // namespace

std::string main_for_source(const Harness& harness, const ptx::Module& module, const std::string& file) {
  const Body body = body_of(harness);
  // A template has no PTX until it is launched, so a name that was given is taken as it is.
  if (!harness.kernel.empty()) return main_launching(harness, body, harness.kernel);
  const ptx::Function& kernel = choose_kernel(harness, module, file);
  check_count(kernel, body, file);
  return main_launching(harness, body, ptx::readable_name(kernel.name));
}

PtxLauncher main_for_ptx(const Harness& harness, const ptx::Module& module, const std::string& file) {
  const ptx::Function& kernel = choose_kernel(harness, module, file);
  Body body = body_of(harness);
  // Triton appends pointers to scratch memory, which most kernels never use.
  const auto unused = [&](const ptx::Declaration& parameter) {
    bool used = false;
    ptx::for_each_statement(kernel.body, [&](const ptx::Statement& statement) {
      used |= std::ranges::count(statement.operands, parameter.name, &ptx::Operand::name) > 0;
    });
    return !used && parameter.size() == 8;
  };
  while (body.passed.size() < kernel.parameters.size() && unused(kernel.parameters[body.passed.size()]))
    body.passed.emplace_back("0L");
  check_count(kernel, body, file);

  std::string sizes;
  std::vector<std::string> types;
  for (size_t i = 0; i < body.passed.size(); ++i) {
    sizes += fmt::format("  static_assert(sizeof({0}) == {1}, \"parameter {2} of the kernel has {1} bytes\");\n",
                         body.passed[i], kernel.parameters[i].size(), i);
    types.push_back(fmt::format("Bytes<{}>", kernel.parameters[i].size()));
    body.passed[i] = fmt::format("bytes({})", body.passed[i]);
  }
  body.before += sizes;
  body.before += fmt::format("  cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {});\n",
                             kernel_stand_in, harness.shared_bytes);
  const std::string text =
      fmt::format(
          "template <int n> struct alignas(n & -n) Bytes {{ char held[n]; }};\n"
          "template <class T> Bytes<sizeof(T)> bytes(T value) {{ return *(Bytes<sizeof(T)>*)&value; }}\n"
          "extern \"C\" __global__ void {}({});\n",
          kernel_stand_in, fmt::join(types, ", ")) +
      main_launching(harness, body, kernel_stand_in);
  return {text, std::string(kernel.name)};
}

}  // namespace warpproof::cuda
