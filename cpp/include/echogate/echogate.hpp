#pragma once

// Every model. For shorter builds, include only the header of the one that you use.

#include "echogate/core/threads.hpp"
#include "echogate/forecast/forecaster.hpp"
#include "echogate/model/classifier.hpp"
#include "echogate/model/esn.hpp"
#include "echogate/model/grn_classifier.hpp"
#include "echogate/model/grn_regressor.hpp"
#include "echogate/model/tiled_esn.hpp"
#include "echogate/nn/optimizer.hpp"
