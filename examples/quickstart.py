"""Learn a chaotic series, predict it one step ahead, and let the model run on by itself."""

import echogate as eg

series = eg.datasets.mackey_glass(3500)
train, test = series[:3000], series[3000:]

esn = eg.ESN(300, random_state=0).fit(train)  # with no y, it learns each next value

one_step = esn.predict(series[2999:-1])
closed_loop = esn.generate(len(test))

print(f"one step ahead:        NRMSE {eg.metrics.nrmse(test, one_step):.1e}")
print(f"500 steps on its own:  NRMSE {eg.metrics.nrmse(test, closed_loop):.1e}")
