// A libFuzzer target. An input is a model file whose header and checksum are made valid; it is
// decoded, restored and used. Anything but one of echogate's documented errors is a finding.

#include "samples.hpp"

using namespace samples;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

std::optional<Value> content_of(const std::uint8_t* data, std::size_t size) {
  if (size < header_bytes + checksum_bytes) return {};
  const std::string_view file(reinterpret_cast<const char*>(data), size - checksum_bytes);
  try {
    return decode(framed(file.substr(header_bytes)));
  } catch (const FormatError&) {
    return {};
  }
}

/// Returns whether `action` finished without an error.
bool attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const FormatError&) {
  } catch (const MemoryError&) {
  } catch (const NotFittedError&) {
  } catch (const NumericalError&) {
  } catch (const std::invalid_argument&) {
  }
  return false;
}

void use_esn(ESN model, const Matrix& X) {
  attempt([&] { model.generate(3, {{}, {X.rightCols(1)}}); });
  attempt([&] {
    Stream stream = model.stream();
    stream.step(X.row(0));
    stream.learn(X.row(0).head(1));
  });
  attempt([&] { model.with_penalty(1); });
  attempt([&] { model.partial_fit(X, X.leftCols(1)); });
  encode(model.to_value());
}

void collect(const Value& value, std::vector<Value>& nodes) {
  nodes.push_back(value);
  if (value.type() == Value::Type::list) {
    for (const Value& item : value.as<Value::List>()) collect(item, nodes);
  } else if (value.type() == Value::Type::record) {
    for (const auto& entry : value.as<Value::Record>()) collect(entry.second, nodes);
  }
}

/// A value of the same type with another size or an awkward content, or else any of `nodes`.
Value changed(const Value& value, const std::vector<Value>& nodes, Random& random) {
  const auto near = [&](Index size) { return std::max<Index>(0, size + random.below(5) - 2); };
  switch (random.below(4) == 0 ? Value::Type::none : value.type()) {
    case Value::Type::integer: {
      const Index large = static_cast<Index>(random.bits()) >> random.below(64);
      return Value::of(random.sign() > 0 ? large : near(value.as<Index>() % 1000));
    }
    case Value::Type::number:
      return Value::of(std::array<double, 6>{0, -1, 1e-310, 1e308, NAN, INFINITY}[random.below(6)]);
    case Value::Type::matrix:
      return Value::of(noise(near(value.as<Matrix>().rows() % 1000),
                             near(value.as<Matrix>().cols() % 1000), random.bits()));
    case Value::Type::list: {
      Value::List list = value.as<Value::List>();
      list.resize(near(size_of(list)), list.empty() ? Value() : Value(list.back()));
      return Value::of(list);
    }
    case Value::Type::record: {
      Value::Record record = value.as<Value::Record>();
      if (!record.empty()) record.erase(std::next(record.begin(), random.below(size_of(record))));
      return Value::of(record);
    }
    default:
      return nodes[random.below(size_of(nodes))];
  }
}

/// Replaces the node that is `skip` places on in `collect`'s order.
Value with_node(const Value& value, Index& skip, const Value& replacement) {
  if (skip-- == 0) return replacement;
  if (value.type() == Value::Type::list) {
    Value::List list = value.as<Value::List>();
    for (Value& item : list) item = with_node(item, skip, replacement);
    return Value::of(list);
  }
  if (value.type() != Value::Type::record) return value;
  Value::Record record = value.as<Value::Record>();
  for (auto& entry : record) entry.second = with_node(entry.second, skip, replacement);
  return Value::of(record);
}

}  // namespace

/// Most changes to bytes only break the decoding, so half of all changes are to the decoded tree.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  Random random(seed);
  const std::optional<Value> content = random.sign() > 0 ? content_of(data, size) : std::nullopt;
  if (!content) return LLVMFuzzerMutate(data, size, room);
  std::vector<Value> nodes;
  collect(*content, nodes);
  Index place = random.below(size_of(nodes));
  const Value replacement = changed(nodes[place], nodes, random);
  return encode(with_node(*content, place, replacement)).copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Matrix X = noise(20, 2);
  const std::optional<Value> content = content_of(data, size);
  if (content && attempt([&] { predict_with(*content, X); })) {
    attempt([&] { use_esn(restore<ESN>(*content), X); });
  }
  return 0;
}
