// rw+ddm, pooled as in docs/reference/methods.md, centred, as each person's data say much.
data {
  int N, T;
  array[N + 1] int first;  // each participant's first trial
  array[T] int starts_block, choice;
  vector[T] reward, seconds;
  real scale, q0;
}
parameters {
  vector[4] mu;
  vector<lower=0>[4] sigma;
  matrix[N, 4] raw;  // each person's unbounded values
}
transformed parameters {
  vector[N] alpha = inv_logit(raw[, 1]);
  vector[N] beta = exp(raw[, 2]) / scale;
  vector[N] boundary = 1.45 * exp(raw[, 3]);
  vector[N] non_decision = 0.3 * exp(raw[, 4]);
}
model {
  mu ~ normal(0, 1.5);
  sigma ~ std_normal();
  for (k in 1:4) raw[, k] ~ normal(mu[k], sigma[k]);
  for (n in 1:N) {
    vector[2] values;
    real stray = log(0.02 / (2 * max(seconds[first[n]:first[n + 1] - 1])));
    for (t in first[n]:first[n + 1] - 1) {
      if (starts_block[t]) values = rep_vector(q0, 2);
      // Sooner than this the density is under exp(-25), and Stan's gradient of it is NaN.
      if (seconds[t] > non_decision[n] + 0.005 * square(boundary[n])) {
        real drift = beta[n] * (values[choice[t]] - values[3 - choice[t]]);
        target += log_sum_exp(stray, log(0.98) + wiener_lpdf(seconds[t] | boundary[n], non_decision[n], 0.5, drift));
      } else {
        target += stray;
      }
      values[choice[t]] += alpha[n] * (reward[t] - values[choice[t]]);
    }
  }
}
