"""Word forms and everyday words beyond English, with no setting."""

FINDS = {
    "Миграции зависают из-за блокировки таблицы заказов": [
        "зависла миграция, таблица заблокирована"
    ],
    "تحديث الشهادة": ["شهادة"],
    "Yazıcı sürücüsü yüklenmiyor": ["sürücüler", "SÜRÜCÜLERİ"],
    "Die Datenbankverbindung bricht nach dem Neustart ab": ["Verbindung zur Datenbank"],
    "Der Speicher für den Bericht ist voll": ["Berichtspeicher"],
    "Die Übertragung der Gerätedaten hängt": ["Uebertragung haengt", "Geraete"],
    "Die Pruefung schlaegt fehl": ["Prüfungen"],
    "Las contraseñas caducadas bloquean a los usuarios": [
        "contraseña caducada",
        "usuario bloqueado",
    ],
    "Les sauvegardes échouent pendant la nuit": ["sauvegarde échouée"],
    "Varmuuskopiot katoavat palvelimelta": ["varmuuskopio palvelimella"],
    "Aggiornamenti bloccati": ["aggiornamento bloccato"],
    "Σφάλματα στις συνδέσεις": ["σφάλμα σύνδεσης"],
    "Drukarki nie działają po aktualizacji": ["drukarka aktualizacja"],
    "सर्वर की समस्याएं": ["समस्याओं"],
}


def test_each_query_finds_its_card_first(shelf):
    shelf.add_many(FINDS, "It broke after the upgrade, and this is what we did.")
    firsts = {
        focus: [card.front for card in shelf.seek(focus)[:1]]
        for focuses in FINDS.values()
        for focus in focuses
    }
    assert firsts == {focus: [front] for front, focuses in FINDS.items() for focus in focuses}


def test_everyday_words_find_nothing(bare):
    manual = (
        "Was soll ich tun, wenn der Drucker heute nicht geht? Ich gehe zum Support oder zur IT."
    )
    bare.add_many([manual, "Что делать, если сегодня у меня не работает принтер на этаже?"])
    assert len(bare.seek("Drucker")) == len(bare.seek("принтеры")) == 1
    for focus in (
        "Was soll ich heute zum Abendessen kochen",
        "Rezept zur Suppe",
        "Что мне сегодня приготовить на ужин",
    ):
        assert bare.seek(focus) == []


def test_an_everyday_word_of_another_language_still_tells_in_english(bare):
    pod, _ = bare.add_many(["The pod restarts", "The node restarts"])
    assert bare.seek("pod") == [pod]
    assert bare.seek("pod restarts")[0] == pod
