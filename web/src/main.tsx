import { render } from "preact";
import { followAddress } from "./state/address";
import { App } from "./views/App";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/composer.css";
import "./styles/first.css";
import "./styles/thread.css";
import "./styles/cards.css";

followAddress();
render(<App />, document.getElementById("page") ?? document.body);
