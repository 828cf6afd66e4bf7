#pragma once

#include <cmath>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

inline constexpr double seconds_a_day = 86'400;

/// Days since 1970, from seconds since then.
inline Index day_number(double time) {
  return static_cast<Index>(std::floor(time / seconds_a_day));
}

/// Where a day lies in the Gregorian calendar. All count from 0.
struct Date {
  Index day_of_month;
  Index day_of_year;
  Index day_of_common_year;  ///< The same for a date in every year; 29 February is as the 28th.

  explicit Date(Index day) {
    // Years are counted from 1 March 2000, so that a leap day ends one. 400 have 146,097 days.
    const Index in_era = (((day - 11'017) % 146'097) + 146'097) % 146'097;
    const Index year = (in_era - (in_era / 1460) + (in_era / 36'524) - (in_era / 146'096)) / 365;
    const Index from_march = in_era - ((365 * year) + (year / 4) - (year / 100));
    const Index month = ((5 * from_march) + 2) / 153;  // any five months from March have 153 days
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year == 0);
    day_of_month = from_march - (((153 * month) + 2) / 5);
    day_of_year = month < 10 ? from_march + 59 + (leap ? 1 : 0) : from_march - 306;
    day_of_common_year = (std::min<Index>(from_march, 364) + 59) % 365;
  }
};

/// From 0 to 51. The 53rd week that some years have counts as the first of the next.
inline Index week_of_year(double time, Index anchor) {
  return Date(day_number(time) + anchor).day_of_year / 7 % 52;
}

}}
