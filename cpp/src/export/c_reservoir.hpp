#pragma once

#include "export/c_source.hpp"
#include "model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Writes a step of one member's layers and feature stages. It reads `s->drive`, and updates the
/// values at `v`, which lie as the `layout` says.
void write_reservoir(CSource& code, const FittedESN& model, const Layout& layout, Index member);

}}
