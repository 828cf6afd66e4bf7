/* Reads a pressure on each line, or "nan" where the sensor gave none. Prints the prediction of the
   next one, and how novel the signal is. device.py writes pump.h and runs this. */

#include <stdio.h>

#include "pump.h"

int main(void) {
  static pump_state state;
  float pressure, next;
  pump_reset(&state);
  while (scanf("%f", &pressure) == 1) {
    if (pump_coast(&state, &pressure, &next) != pump_ok) return 1;
    printf("%f %f\n", (double)next, (double)state.novelty);
  }
  return 0;
}
