// The learner two-step+repeat, pooled as in docs/reference/methods.md, in the non-centred form that hBayesDM uses.
data {
  int N, T;
  array[N + 1] int first;  // each participant's first trial
  array[T] int choice, state, second_choice;  // arm 1 usually leads to state 1
  vector[T] reward;
  real scale, q0;
}
parameters {
  vector[6] mu;
  vector<lower=0>[6] sigma;
  matrix[N, 6] raw;
}
transformed parameters {
  vector[N] alpha = inv_logit(mu[1] + sigma[1] * raw[, 1]);
  vector[N] lambda = inv_logit(mu[2] + sigma[2] * raw[, 2]);
  vector[N] beta_mb = exp(mu[3] + sigma[3] * raw[, 3]) / scale;
  vector[N] beta_mf = exp(mu[4] + sigma[4] * raw[, 4]) / scale;
  vector[N] beta_second = exp(mu[5] + sigma[5] * raw[, 5]) / scale;
  vector[N] stay = mu[6] + sigma[6] * raw[, 6];
}
model {
  vector[T] first_lead, second_lead;  // of arm 2 over arm 1
  array[T] int took_first, took_second;
  mu ~ normal(0, 1.5);
  sigma ~ std_normal();
  to_vector(raw) ~ std_normal();
  for (n in 1:N) {
    array[2] real free = rep_array(q0, 2);
    array[2, 2] real second = rep_array(q0, 2, 2);
    int last = 0;
    for (t in first[n]:first[n + 1] - 1) {
      int c = choice[t], s = state[t], d = second_choice[t];
      real planned = 0.4 * (fmax(second[2, 1], second[2, 2]) - fmax(second[1, 1], second[1, 2]));
      real miss = reward[t] - second[s, d];
      first_lead[t] = beta_mb[n] * planned + beta_mf[n] * (free[2] - free[1]) + stay[n] * last;
      second_lead[t] = beta_second[n] * (second[s, 2] - second[s, 1]);
      took_first[t] = c - 1;
      took_second[t] = d - 1;
      free[c] += alpha[n] * (second[s, d] - free[c] + lambda[n] * miss);
      second[s, d] += alpha[n] * miss;
      last = 2 * c - 3;
    }
  }
  took_first ~ bernoulli_logit(first_lead);
  took_second ~ bernoulli_logit(second_lead);
}
