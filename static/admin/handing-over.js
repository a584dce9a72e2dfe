// A page of the dashboard closes itself when its device is handed to a participant.

import { leaveWhen, turnIn } from "../turns.js";

const { turn, signIn } = document.querySelector("script[data-turn]").dataset;
leaveWhen(() => turnIn("lab-turn") !== turn, signIn);
