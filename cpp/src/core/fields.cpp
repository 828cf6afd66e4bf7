#include "core/fields.hpp"

#include <algorithm>

namespace echogate { inline namespace ECHOGATE_ABI { namespace detail {
namespace {

std::string listed(const std::vector<std::string_view>& names) {
  std::string text;
  for (const std::string_view name : names) {
    text += join(text.empty() ? "" : name == names.back() ? " or " : ", ", "'", name, "'");
  }
  return text;
}

}  // namespace

std::size_t choose(const Value& name, const std::vector<std::string_view>& names) {
  const bool is_text = name.type() == Value::Type::text;
  const auto found =
      is_text ? std::find(names.begin(), names.end(), name.as<std::string>()) : names.end();
  if (found != names.end()) return found - names.begin();
  throw std::invalid_argument("expected " + listed(names) +
                              (is_text ? ", got '" + name.as<std::string>() + "'" : ""));
}

std::size_t choose_kind(const Value& record, const std::vector<std::string_view>& kinds) {
  if (record.type() == Value::Type::record) return choose(record.at("kind"), kinds);
  throw std::invalid_argument("expected an object of kind " + listed(kinds));
}

void FieldWriter::add(const char* name, Value value) { record_[name] = std::move(value); }

Value FieldWriter::finish() { return Value::of(std::move(record_)); }

void FieldReader::read(const char* name, void* field, void (*convert)(const Value&, void*)) {
  known_.emplace_back(name);
  const auto entry = record_.find(name);
  if (entry == record_.end()) return;
  try {
    convert(entry->second, field);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(join(name, ": ", error.what()));
  }
}

void FieldReader::refuse_unknown_entries() const {
  for (const auto& entry : record_) {
    require(std::find(known_.begin(), known_.end(), entry.first) != known_.end(), "unknown entry '",
            entry.first, "'");
  }
}

}}}
