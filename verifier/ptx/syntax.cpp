#include "verifier/ptx/syntax.hpp"

namespace warpproof::ptx {

std::optional<Type> Type::named(std::string_view name) {
  if (name == "pred") return Type{Bits, 1};
  if (name == "f32") return Type{Float, 32, Format::Single};
  if (name == "f64") return Type{Float, 64, Format::Double};
  if (name == "f16" || name == "f16x2") return Type{Float, 16, Format::Half, uint8_t(name == "f16" ? 1 : 2)};
  if (name == "bf16" || name == "bf16x2") return Type{Float, 16, Format::Brain, uint8_t(name == "bf16" ? 1 : 2)};
  const size_t kind = name.empty() ? std::string_view::npos : std::string_view("bus").find(name[0]);
  if (kind == std::string_view::npos) return std::nullopt;
  for (const uint8_t width : {8, 16, 32, 64, 128})
    if (name.substr(1) == std::to_string(width)) return Type{Kind(kind), width};
  return std::nullopt;
}

std::vector<std::string_view> Statement::modifiers() const {
  std::vector<std::string_view> found;
  for (size_t dot = name.find('.'); dot != std::string_view::npos;) {
    const size_t next = name.find('.', dot + 1);
    found.push_back(name.substr(dot + 1, next - dot - 1));
    dot = next;
  }
  return found;
}

const Function* Module::function(std::string_view name) const {
  const auto found = function_index.find(name);
  return found == function_index.end() ? nullptr : &functions[found->second];
}

}  // namespace warpproof::ptx
