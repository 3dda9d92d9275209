// Shows times in the reader's own zone. The server writes them in UTC, in the same styles.
"use strict";

const DATE = { day: "numeric", month: "short", year: "numeric" };
const TIME = { hour: "2-digit", minute: "2-digit" };
const TIME_STYLES = { date: DATE, time: TIME, datetime: { ...DATE, ...TIME, timeZoneName: "short" } };

function showLocalTime(time) {
  const format = (style) => new Date(time.dateTime).toLocaleString("en-GB", TIME_STYLES[style]);
  time.title = format("datetime");
  if (time.dataset.style) time.textContent = format(time.dataset.style);
}

document.querySelectorAll("time[datetime]").forEach(showLocalTime);
