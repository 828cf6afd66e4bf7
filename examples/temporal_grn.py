"""Train a gated residual network over time, with a static context, in a loop of your own.

Each series is a sensor with its own gain and saturation. The context tells the network which.
"""

import numpy as np

import echogate as eg

rng = np.random.default_rng(0)


def sensors(count, steps=48):
    x = rng.uniform(-2, 2, (count, steps, 1))
    context = rng.uniform(0.5, 2, (count, 2))
    gain, ceiling = context.T[:, :, None, None]
    return x, context, ceiling * np.tanh(gain * x / ceiling)


STEPS = 1000
grn = eg.GatedResidualNetwork(1, 32, 16, context_size=2, is_temporal=True, random_state=0)
head = eg.TemporalLayer(eg.Linear(16, 1, random_state=1))
optimizer = eg.nn.AdamW([grn, head], 0.02, max_grad_norm=1.0, total_steps=STEPS)

for step in range(STEPS):
    x, context, target = sensors(16)
    hidden, grn_tape = grn.forward(x, context)
    y, head_tape = head.forward(hidden)
    head_gradients = head.backward(head_tape, 2 * (y - target) / y.size)
    grn_gradients = grn.backward(grn_tape, head_gradients.x)
    optimizer.step([grn_gradients, head_gradients])
    if step % 200 == 0:
        print(f"step {step:4}: MSE {eg.metrics.mse(target, y):.2e}")

x, context, target = sensors(200)
for label, given in (("their own contexts", context), ("each other's", context[::-1])):
    print(f"new sensors, with {label}: MSE {eg.metrics.mse(target, head(grn(x, given))):.2e}")
