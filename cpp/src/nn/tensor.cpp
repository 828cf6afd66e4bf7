#include "nn/tensor.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

std::string describe(const Shape& shape) {
  std::string text;
  for (const Index size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

}}}
