#include "support/encoding.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>

#include "support/text.h"

namespace elastic {

Result<std::string> to_utf8(std::string_view bytes) {
  // RapidJSON wants four bytes to look at, and an empty file may be only a mark of two.
  const std::string padded = bytes.size() < 4 ? concat(bytes, std::string(4, '\0')) : "";
  const std::string_view all = padded.empty() ? bytes : padded;
  rapidjson::MemoryStream memory(all.data(), all.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> in(memory);
  rapidjson::StringBuffer out;
  bool is_text = true;
  while (is_text && in.Peek() != '\0') {
    if (in.Peek() == '\r') {
      in.Take();
      if (in.Peek() != '\n') out.Put('\n');
    } else {
      is_text = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(in, out);
    }
  }
  std::string text(out.GetString(), out.GetSize());
  if (is_text && all.find_first_not_of('\0', memory.Tell()) == std::string_view::npos) return text;
  return Error{concat("line ", 1 + std::ranges::count(text, '\n'), " is not text in UTF-8 or UTF-16")};
}

}  // namespace elastic
