import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/data.css";
import { QueryClientProvider } from "@tanstack/preact-query";
import { render } from "preact";
import { Router } from "wouter-preact";
import { queryClient } from "./api/queries";
import { App } from "./app/App";
import { uiBase } from "./lib/location";

render(
  <QueryClientProvider client={queryClient}>
    <Router base={uiBase}>
      <App />
    </Router>
  </QueryClientProvider>,
  document.getElementById("app") as HTMLElement,
);
