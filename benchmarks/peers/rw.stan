// The delta rule, pooled as in docs/reference/methods.md, in the non-centred form that hBayesDM uses.
data {
  int N, T, K;
  array[N + 1] int first;  // each participant's first trial
  array[T] int starts_block, choice;
  vector[T] reward;
  real scale, q0;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] sigma;
  matrix[N, 2] raw;
}
transformed parameters {
  vector[N] alpha = inv_logit(mu[1] + sigma[1] * raw[, 1]);
  vector[N] beta = exp(mu[2] + sigma[2] * raw[, 2]) / scale;
}
model {
  mu ~ normal(0, 1.5);
  sigma ~ std_normal();
  to_vector(raw) ~ std_normal();
  for (n in 1:N) {
    vector[K] values;
    for (t in first[n]:first[n + 1] - 1) {
      if (starts_block[t]) values = rep_vector(q0, K);
      choice[t] ~ categorical_logit(beta[n] * values);
      values[choice[t]] += alpha[n] * (reward[t] - values[choice[t]]);
    }
  }
}
