#include "cli/render/escaping.hpp"

#include <boost/locale/utf.hpp>

namespace warpproof::cli {

std::string well_formed(std::string_view text) {
  std::string clean;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const char* start = next;
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, end);
    if (code > 0x10FFFF) next = start + 1;
    if (code > 0x10FFFF || code == 0xFFFE || code == 0xFFFF || (code < ' ' && code != '\n' && code != '\t'))
      clean += "\uFFFD";
    else clean.append(start, next);
  }
  return clean;
}

std::string xml_escaped(std::string_view text) {
  std::string xml;
  for (const char c : well_formed(text))
    if (c == '<' || c == '>' || c == '&' || c == '"') xml += "&#" + std::to_string(int(c)) + ";";
    else xml += c;
  return xml;
}

}  // namespace warpproof::cli
