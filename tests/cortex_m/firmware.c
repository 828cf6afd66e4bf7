/* A whole program for a Cortex-M4, which runs model.h over the rows of inputs.bin. It writes each
   row's outputs to outputs.bin, and then how deep the stack went. The files are the host's, which
   Arm's semihosting calls reach. */

#include <stdint.h>

#include "model.h"

enum { call_open = 0x01, call_write = 0x05, call_read = 0x06, call_exit = 0x18 };
enum { read_binary = 1, write_binary = 5, exit_success = 0x20026, exit_failure = 0x20023 };
enum { untouched = 0x5a5a5a5a };

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

static uintptr_t semihost(uintptr_t call, uintptr_t argument) {
  register uintptr_t r0 __asm__("r0") = call;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static uintptr_t file_call(uintptr_t call, uintptr_t first, uintptr_t second, uintptr_t third) {
  const uintptr_t arguments[] = {first, second, third};
  return semihost(call, (uintptr_t)arguments);
}

static void fail(void) { semihost(call_exit, exit_failure); }

__attribute__((noinline)) static void run(void) {
  static model_state state;
  model_real input[model_inputs] = {0}, output[model_outputs];
  const uintptr_t inputs = file_call(call_open, (uintptr_t) "inputs.bin", read_binary, 10);
  const uintptr_t outputs = file_call(call_open, (uintptr_t) "outputs.bin", write_binary, 11);
  model_reset(&state);
  while (file_call(call_read, inputs, (uintptr_t)input, sizeof input) == 0) {
    if (model_coast(&state, input, output) != model_ok) fail();
    file_call(call_write, outputs, (uintptr_t)output, sizeof output);
  }
  const uint32_t* deepest = bss_end;
  while (*deepest == untouched) ++deepest;
  const float stack_bytes = (float)((uintptr_t)stack_top - (uintptr_t)deepest);
  file_call(call_write, outputs, (uintptr_t)&stack_bytes, sizeof stack_bytes);
}

void start(void) {
  uint32_t* stack;
  __asm__ volatile("mov %0, sp" : "=r"(stack));
  *(volatile uint32_t*)0xe000ed88 |= 0xfu << 20; /* switches the floating-point unit on */
  __asm__ volatile("dsb\nisb");
  for (volatile uint32_t* word = data_start; word < stack; ++word)
    *word = word < data_end ? data_image[word - data_start] : word < bss_end ? 0 : untouched;
  run();
  semihost(call_exit, exit_success);
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void); /* reset, the non-maskable interrupt, and any fault */
} vectors = {stack_top, {start, fail, fail}};
