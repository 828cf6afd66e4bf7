#include "core/archive.hpp"
#include "export/c_readout.hpp"
#include "export/c_reservoir.hpp"

// A fitted ESN as one C header: what its user sees, around each member's step.

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr std::string_view c_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

bool is_c_letter(char letter) { return c_letters.find(letter) != std::string_view::npos; }
bool fits_c_name(char letter) {
  return is_c_letter(letter) || (letter >= '0' && letter <= '9') || letter == '_';
}

/// The given name, or else the file's, with underscores for what C does not allow.
std::string prefix_for(const std::filesystem::path& path, const std::optional<std::string>& given) {
  if (given) {
    require(!given->empty() && is_c_letter(given->front()) &&
                std::all_of(given->begin(), given->end(), fits_c_name),
            "name must be an ASCII letter, then letters, digits or underscores, got ",
            c_string(*given));
    return *given;
  }
  const auto stem = path.stem().u8string();
  std::string name(stem.begin(), stem.end());
  std::replace_if(name.begin(), name.end(), std::not_fn(fits_c_name), '_');
  return !name.empty() && is_c_letter(name.front()) ? name : "model_" + name;
}

/// The 64-bit FNV-1a hash, which is the same on every platform.
std::uint64_t fingerprint_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3U;
  return hash;
}

class HeaderWriter {
 public:
  HeaderWriter(const FittedESN& model, Precision precision)
      : model_(model),
        layout_(model.options, model.first_feedback_col()),
        context_size_(model.members.front().readout.context_size()),
        code_(precision) {
    for (Index member = 0; member < size_of(model.members); ++member) write_member(member);
    code_.set_scope("");
    write_reset();
    if (model.options.feedback) write_force();
    write_step();
    write_coast();
    write_names("input", model.schema.input_names);
    write_names("output", model.schema.output_names);
    write_names("context", model.schema.context_names);
  }

  /// The include guard depends on the content. So two models of one name are a compiler's error,
  /// where the second would otherwise be skipped in silence.
  std::string text(const std::string& prefix) const {
    const std::string content = code_.filled(
        types() + declarations_ + "/* The rest is the model itself. */\n\n" + code_.definitions(),
        prefix);
    const std::string guard = c_text("ECHOGATE_MODEL_", std::hex, fingerprint_of(content));
    return c_text(code_.filled(introduction(), prefix), "#ifndef ", guard, "\n#define ", guard,
                  "\n\n#include <math.h>\n\n", content, "#endif\n");
  }

 private:
  std::string introduction() const {
    return c_text(
        R"(/* An echo state network, written by echogate's export_c. It is C99, and never allocates.

     static $state state;
     $real input[$inputs], output[$outputs];
     $reset(&state)",
        context_size_ > 0 ? ", context" : "", R"();
     ... and for each reading: $step(&state, input, output);

   Inputs and outputs are in the units of the training data. Do not compile it with -ffast-math,
   which removes the checks for NaN and the care taken over rounding. */

)");
  }

  std::string types() const {
    const bool has_context = context_size_ > 0;
    return c_text("typedef ", code_.is_float() ? "float" : "double", " $real;\n\n",
                  "enum { $inputs = ", model_.inputs, ", $outputs = ", model_.outputs,
                  has_context ? c_text(", $context_size = ", context_size_) : "", " };\n\n",
                  "/* What a step returns. After a bad input, NaN or infinity, the state is as it "
                  "was. After an\n"
                  "   overflow, the outputs are not finite and the state needs a reset. */\n"
                  "enum { $ok = 0, $bad_input = 1, $overflow = 2 };\n\n"
                  "/* All the memory that one running model needs. A copy is a checkpoint. */\n"
                  "typedef struct {\n",
                  model_.guarded()
                      ? "  $real novelty; /* Of the last step: up to about 1 is like the "
                        "training data. */\n"
                      : "",
                  has_context ? "  $real context[$context_size];\n" : "",
                  "  $real expected[$inputs]; /* What stands in for a missing reading. */\n",
                  "  $real drive[", model_.drive_size(),
                  "]; /* The scaled inputs, then any fed-back outputs. */\n", "  $real values[",
                  model_.members.size(), "][", layout_.size,
                  "]; /* Each member's state, then its features. */\n", "  $real work[",
                  code_.work_size(), "];\n} $state;\n\n");
  }

  /// Ends a function that the header's user calls, and declares it near the top.
  void publish(const std::string& comment, const std::string& signature) {
    declarations_ += c_text("/* ", comment, " */\nstatic inline ", signature, ";\n\n");
    code_.end_function(signature);
  }

  void write_member(Index member) {
    code_.line("$real* const v = s->values[", member, "];");
    code_.line("const $real* const features = v + ", layout_.features.first, ";");
    write_reservoir(code_, model_, layout_, member);
    code_.set_scope(c_text("member", member, "_"));
    write_readout(code_, model_.members[member].readout,
                  model_.options.dtype == Precision::float32);
    code_.end_function(c_text("void $member", member, "($state* s, $real* output)"));
  }

  void write_reset() {
    const Index size = layout_.state_size();
    for (Index member = 0; member < size_of(model_.members) && size > 0; ++member) {
      code_.for_each(size, "s->values[", member, "][i] = ",
                     code_.per_unit(c_text("member", member, "_start"),
                                    model_.state.segment(member * size, size)));
    }
    if (model_.options.feedback) {
      code_.for_each(model_.outputs, "s->drive[$inputs + i] = ",
                     code_.per_unit("start_feedback", model_.state.tail(model_.outputs)));
    }
    code_.for_each(model_.inputs,
                   "s->expected[i] = ", code_.per_unit("start_input", model_.expected_input()));
    code_.for_each(context_size_, "s->context[i] = context[i]");
    if (model_.guarded()) code_.line("s->novelty = 0;");
    publish("Starts where training ended, or from rest if it was on many series.",
            context_size_ > 0 ? "void $reset($state* s, const $real* context)"
                              : "void $reset($state* s)");
  }

  /// Scales `count` values into the drive, from its column `first` on.
  void write_scaling(const std::string& name, const std::string& values, Index first, Index count) {
    const Scaler& scaler = model_.drive_scaler;
    const std::string offset =
        code_.per_unit(name + "_offset", scaler.offset.segment(first, count));
    code_.for_each(
        count, "s->drive[", first, " + i] = (", values, "[i] - ", offset, ") * ",
        code_.per_unit(name + "_gain", scaler.scale.segment(first, count).cwiseInverse()));
  }

  void write_force() {
    code_.for_each(model_.outputs, "if (!isfinite(target[i])) return $bad_input");
    write_scaling("feedback", "target", model_.inputs, model_.outputs);
    code_.line("return $ok;");
    publish("Feeds back a true output in the next step, in place of the model's own.",
            "int $force($state* s, const $real* target)");
  }

  void write_step() {
    const Index members = size_of(model_.members);
    code_.for_each(model_.inputs, "if (!isfinite(input[i])) return $bad_input");
    code_.for_each(model_.inputs, "s->expected[i] = input[i]");
    write_scaling("input", "input", 0, model_.inputs);
    code_.for_each(model_.outputs, "output[i] = 0");
    if (model_.guarded()) code_.line("s->novelty = 0;");
    for (Index member = 0; member < members; ++member)
      code_.line("$member", member, "(s, output);");
    if (model_.guarded() && members > 1) code_.line("s->novelty /= ", members, ";");
    const Scaler& scaler = model_.target_scaler;
    const std::string gain =
        code_.per_unit("output_gain", scaler.scale / static_cast<double>(members));
    code_.for_each(model_.outputs, "output[i] = output[i] * ", gain, " + ",
                   code_.per_unit("output_offset", scaler.offset));
    code_.for_each(model_.outputs, "if (!isfinite(output[i])) return $overflow");
    const std::vector<Index> predicted = model_.predicted_inputs();
    for (Index k = 0; k < size_of(predicted); ++k)
      code_.line("s->expected[", predicted[k], "] = output[", k, "];");
    code_.line(model_.options.feedback ? "return $force(s, output);" : "return $ok;");
    publish("Takes one row of inputs, and writes the outputs. The two may be the same array.",
            "int $step($state* s, const $real* input, $real* output)");
  }

  void write_coast() {
    code_.for_each(model_.inputs, "if (input && isinf(input[i])) return $bad_input");
    code_.for_each(model_.inputs, "if (input && !isnan(input[i])) s->expected[i] = input[i]");
    code_.line("return $step(s, s->expected, output);");
    publish(
        "A step for which readings are missing: those that are NaN, or all if input is null.\n"
        "   The model's prediction stands in for one, if it makes any, or else the last value.",
        "int $coast($state* s, const $real* input, $real* output)");
  }

  void write_names(const std::string& role, const std::vector<std::string>& names) {
    if (names.empty()) return;
    code_.line("static const char* const names[] = {");
    for (const std::string& name : names) code_.line("  ", c_string(name), ",");
    code_.line("};");
    code_.line("return column >= 0 && column < ", names.size(), " ? names[column] : 0;");
    publish(c_text("The name of each ", role, " column, in UTF-8; null after the last."),
            c_text("const char* $", role, "_name(long column)"));
  }

  const FittedESN& model_;
  Layout layout_;
  Index context_size_;
  CSource code_;
  std::string declarations_;
};

}  // namespace

void ESN::export_c(const std::filesystem::path& path, const CExportOptions& options) const {
  const FittedESN& model = fitted();
  model.require_trained();
  require(model.physical_size == 0, "export_c cannot write a physical_model in C: compute its ",
          "prediction on the device, and fit a model that takes it as further columns of X");
  const std::string prefix = prefix_for(path, options.name);
  replace_file(path, HeaderWriter(model, options.dtype.value_or(model.options.dtype)).text(prefix));
}

}}
