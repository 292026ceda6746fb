/** What a child needs to find the npm registry, its certificate and npm's cache. */
export const NPM_ENV = Object.fromEntries(
  Object.entries(Deno.env.toObject()).filter(([name]) =>
    /^(HOME$|npm_config_|NODE_EXTRA|DENO_TLS|SSL_CERT|https?_proxy|no_proxy)/i.test(name)
  ),
);
